// What Meson knows of a test and leaves out of its JUnit report: its command, and that it timed out or passed where it
// should have failed.
#pragma once

#include <map>

#include "tools/assay/base/files.h"

namespace assay {

struct MesonTest {
  std::string command;
  std::string failure;  // Meson's word for it, if the test failed.
};

// By the tests' names. Empty unless `report` is NAME.junit.xml, and Meson's NAME.json lies beside it.
std::map<std::string, MesonTest> ReadMesonLogBeside(const fs::path& report);

}  // namespace assay
