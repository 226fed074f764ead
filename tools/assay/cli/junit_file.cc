#include "tools/assay/cli/junit_file.h"

namespace assay {

void JunitFile::Exclude(const Workspace& workspace) const {
  if (!file_) {
    return;
  }
  workspace.NoteWritten(*file_);
  if (!Lstat(*file_)) {  // Or it would count as a file that the gates created.
    Write({{"assay", "start", Verdict::kNotMeasured, "assay ended before it ran anything; see its output"}});
  }
}

void JunitFile::Expect(const Strings& items) {
  if (file_) {
    progress_.emplace(*file_, items);
  }
}

void JunitFile::Add(const Result& result, const TestRecords& tests) {
  if (progress_) {
    progress_->Add(result, tests);
  }
}

void JunitFile::Write(const std::vector<JunitCase>& cases) const {
  if (file_) {
    WriteAtomic(*file_, JunitXml(cases));
  }
}

}  // namespace assay
