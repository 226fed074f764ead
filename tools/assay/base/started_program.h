// What the observer tells the judge of a program, which may have printed nothing by which to know it.
#pragma once

#include "tools/assay/base/text.h"

namespace assay {

// One start of a program that is not the system's own.
struct StartedProgram {
  std::string path;
  Strings arguments;
  Strings variables;       // Those of GoogleTest, as NAME=VALUE. They stand for arguments.
  bool is_logged = false;  // It printed into the log, perhaps through tee.
  std::string collector;   // Otherwise the name of the program that took its output through a pipe, if one did.
  Strings starters;        // The programs above it that are not the system's own, and any assay.
};

}  // namespace assay
