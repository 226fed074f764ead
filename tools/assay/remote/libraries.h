// What must travel with a program for it to start on a host that has nothing installed.
#pragma once

#include <map>

#include "tools/assay/base/files.h"

namespace assay {

struct Libraries {
  fs::path loader;                          // Empty for a static program or a script.
  std::map<std::string, fs::path> by_name;  // By the name under which the loader looks for each.
};

Libraries LibrariesOf(const fs::path& program);

// These work only with the loader that they were built with.
bool IsPartOfLibc(std::string_view name);

}  // namespace assay
