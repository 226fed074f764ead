#include "tools/assay/tree/build_files.h"

#include <algorithm>
#include <array>

#include "tools/assay/base/glob.h"

namespace assay {

bool IsBuildFile(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return std::ranges::any_of(
      std::array{"CMakeLists.txt", "CMakePresets.json", "*.cmake", "*[Mm]akefile*", "*.mk", "*.ninja", "meson.build",
                 "meson*options*", "configure*", "setup.py", "build*.sh"},
      [name](const char* pattern) { return MatchName(pattern, name); });
}

}  // namespace assay
