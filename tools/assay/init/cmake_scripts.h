// The calls that a project's CMake scripts make, read without running CMake, since configuring may download and
// compile. Every branch is taken, and a variable is put in only where a plain `set` gave its value. That is enough to
// find the options and the test programs.
#pragma once

#include <map>

#include "tools/assay/init/build_options.h"
#include "tools/assay/init/project_files.h"

namespace assay {

struct CmakeCall {
  std::string name;  // In lower case.
  Strings arguments;
  fs::path folder;  // Of the CMakeLists.txt that makes the call, from the root.
  Strings guards;   // The words of the enclosing conditions that must all be true for it to be made.

  std::string Argument(std::size_t index) const { return index < arguments.size() ? arguments[index] : ""; }
};

struct CmakeScripts {
  // The binary folders stand as this in arguments and variables.
  static constexpr std::string_view kBinaryFolder = "<binary>";

  std::string project;
  std::vector<CmakeCall> calls;
  BuildOptions options;
  std::map<std::string, std::string, std::less<>> variables;  // The last value of each.
};

// Reads the root's CMakeLists.txt and the project's own scripts that it reaches, up to 32 deep.
CmakeScripts ReadCmakeScripts(const ProjectFiles& files);

BuildOption::Default CmakeTruth(std::string_view value);

}  // namespace assay
