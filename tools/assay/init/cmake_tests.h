// Where the tests of a CMake project are, and what it takes to build them. Many small projects build a test program
// and never tell CTest of it, so programs are also found by the framework that their sources include.
#pragma once

#include "tools/assay/init/cmake_scripts.h"

namespace assay {

// Whether any script of the project gives CTest a test.
bool RegistersTests(const ProjectFiles& files);

// The folder of the build, from its top, in which CTest finds the tests.
fs::path CtestFolder(const CmakeScripts& scripts);

// The options that are off, and without which the scripts do not reach their tests, whatever they are called.
Strings OptionsThatGuardTests(const CmakeScripts& scripts);

// The options by which the project takes an installed test framework, and downloads none.
Strings OptionsForInstalledFrameworks(const CmakeScripts& scripts, const ProjectFiles& files);

struct TestProgram {
  std::string name;
  fs::path path;       // From the top of the build.
  std::string runner;  // Empty when it uses no known framework.
};

// For a project that does not use CTest: the test programs that are built unless one of `off` is turned on.
std::vector<TestProgram> TestPrograms(const CmakeScripts& scripts, const ProjectFiles& files, const Strings& off);

}  // namespace assay
