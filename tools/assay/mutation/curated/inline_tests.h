// Tests that stand inside source files, as Rust's do. `prove` runs new tests on old code and `--old-tests` runs old
// tests on new code. Where one file holds both, neither version of it will do, and the two are put together item by
// item.
#pragma once

#include "tools/assay/tree/overlay.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

class InlineTests {
 public:
  enum class From : std::uint8_t { kWorkingTree, kCommit };

  // The tests of one side, for the code of the other. Throws NotMeasured for a file that nests too deep to read.
  InlineTests(const Workspace& workspace, const Snapshot& snapshot, const std::string& commit, From from);

  // Whether a file is all tests: by `[mutants] tests`, or as a module that is compiled only for tests.
  bool IsTestFile(const Entry& entry) const;

  // The files of the working tree that are no test files, and hold tests which the commit does not have as they are.
  const Tree& edited() const { return edited_; }

  // For each file of the code's side whose tests differ, the text of the file that has the wanted tests.
  const std::map<std::string, std::string>& sources() const { return sources_; }

 private:
  using Texts = std::map<std::string, std::string>;
  void FindTestModules(const Texts& texts);
  void FindSources(const Texts& code, const Texts& tests);

  std::function<bool(const Entry&)> listed_;
  NameSet modules_;  // Files, and folders with a slash at the end.
  Tree edited_;
  Texts sources_;
};

}  // namespace assay
