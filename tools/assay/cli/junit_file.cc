#include "tools/assay/cli/junit_file.h"

#include <algorithm>

namespace assay {

void JunitFile::Void() const {
  if (!file_) {
    return;
  }
  const std::optional<FileStat> old = Stat(*file_);
  if (old && old->regular() && ReadStart(*file_, 5) == "<?xml" && IsOwnWriting(ReadStart(*file_, 200))) {
    Write({{"assay", "start", Verdict::kNotMeasured, "assay ended before it ran anything; see its output"}});
  }
}

void JunitFile::Exclude(const Workspace& workspace) const {
  if (file_) {
    workspace.NoteWritten(*file_);
  }
}

void JunitFile::Expect(const Strings& items) {
  items_ = items;
  for (const std::string& item : items) {
    cases_.push_back(CaseOf(Unmeasured(item, "assay ended before it did", 0)));
  }
  Write(cases_);
}

void JunitFile::Add(const Result& result) {
  cases_.at(std::ranges::find(items_, ItemOf(result)) - items_.begin()) = CaseOf(result);
  Write(cases_);
}

void JunitFile::Write(const std::vector<JunitCase>& cases) const {
  if (file_) {
    WriteAtomic(*file_, JunitXml(cases));
  }
}

}  // namespace assay
