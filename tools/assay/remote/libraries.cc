#include "tools/assay/remote/libraries.h"

#include "tools/assay/base/process.h"

namespace assay {

// ldd prints "NAME => PATH (ADDRESS)" for a library, and "PATH (ADDRESS)" for the loader.
Libraries LibrariesOf(const fs::path& program) {
  constexpr std::string_view kArrow = " => ";
  Env env = CurrentEnv();
  env.erase("LD_PRELOAD");
  const Captured listed = Capture({.argv = {"ldd", program}, .env = env});
  Libraries libraries;
  for (std::string_view line : Split(listed.out, '\n')) {
    line = Trim(line.substr(0, line.rfind(" (0x")));
    const std::size_t arrow = line.find(kArrow);
    const std::string_view path = arrow == std::string_view::npos ? line : line.substr(arrow + kArrow.size());
    if (line.starts_with('/')) {
      libraries.loader = path;
    } else if (path.starts_with('/')) {
      libraries.by_name.emplace(line.substr(0, arrow), path);
    }
  }
  return libraries;
}

bool IsPartOfLibc(std::string_view name) {
  return Has({"libc", "libm", "libdl", "libpthread", "librt", "libutil", "libresolv", "libmvec"},
             name.substr(0, name.find('.')));
}

}  // namespace assay
