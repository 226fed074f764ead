// doctest_discover_tests makes a CTest test of each test case but those that are marked to be skipped. CTest never
// hears of these, so they show only in the program's totals and in its list of tests.
#pragma once

#include <map>

#include "tools/assay/runners/output.h"

namespace assay {

class DiscoveredCases {
 public:
  // Takes any CTest test that has run, with the words of its command.
  void Add(const std::string& test, const Strings& command, const Output& output);

  // Adds the test cases that no CTest test ran. `findings` has the gate's command, whose -R and -E may leave them out.
  void SkipTheRest(bool ctest_ran_all, TestPrograms& programs, Findings& findings) const;

 private:
  struct Program {
    fs::path folder;
    std::string prefix, suffix;  // What CTest's names add to those of the test cases.
    NameSet cases;
    std::int64_t ran = 0, all = 0;
  };
  std::map<fs::path, Program> programs_;
};

// A program whose tests are all marked, or that has none, gets no CTest test at all. This finds such programs in the
// files that CTest read below its folder, and adds a skip for each that `findings`' command does not leave out.
void SkipProgramsWithoutTests(const fs::path& folder, Findings& findings);

}  // namespace assay
