// The list that the dynamic loader prints of what a program would load, as `ldd` shows it.
#pragma once

#include <map>

#include "tools/assay/base/files.h"

namespace assay {

struct Libraries {
  fs::path loader;  // Empty for a static program or a script.
  // Those that were found, by the name under which the loader looks for each. A path is relative if its folder on the
  // search path is.
  std::map<std::string, fs::path> by_name;
};

Libraries ParseLoaderList(std::string_view text);

}  // namespace assay
