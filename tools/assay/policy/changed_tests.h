// The tests in the files that a change touches, and what each has become. rule_tests.cc fills it in.
#pragma once

#include "tools/assay/policy/change.h"
#include "tools/assay/source/test_file.h"

namespace assay {

// A test's file and id. With an empty id, all that is in the file outside its tests.
using TestPlace = std::pair<std::string, std::string>;

struct ChangedTests {
  std::map<std::string, TestFile> before, after;  // The changed files, by path.
  std::map<std::string, std::string> moved_files;

  std::map<TestPlace, TestPlace> successors;
  std::set<TestPlace> removed;

  std::string PathAfter(const std::string& path) const;
  TestPlace PlaceAfter(const TestPlace& place) const;
};

// What the change takes from inside the tests that it keeps.
void AuditBodies(const ChangedTests& tests, Concerns& concerns);

}  // namespace assay
