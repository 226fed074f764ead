// --junit FILE. However the command ends, the file shows no success that did not happen.
#pragma once

#include "tools/assay/cli/shared.h"
#include "tools/assay/nightly/junit_progress.h"

namespace assay {

class JunitFile {
 public:
  void Declare(Options& options) { options.Optional("--junit", "FILE", file_, "Write JUnit XML too"); }

  bool given() const { return file_.has_value(); }

  // Call before the snapshot, so that the file is no input.
  void Exclude(const Workspace& workspace) const;

  // These are errors until each has its result.
  void Expect(const Strings& items);
  void Add(const Result& result, const TestRecords& tests);

  void Write(const std::vector<JunitCase>& cases) const;

 private:
  std::optional<std::string> file_;
  std::optional<JunitProgress> progress_;
};

}  // namespace assay
