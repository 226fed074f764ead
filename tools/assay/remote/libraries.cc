#include "tools/assay/remote/libraries.h"

#include "tools/assay/base/process.h"

namespace assay {

Libraries LibrariesOf(const fs::path& program) {
  Env env = CurrentEnv();
  env.erase("LD_PRELOAD");
  return ParseLoaderList(Capture({.argv = {"ldd", program}, .env = env}).out);
}

bool IsPartOfLibc(std::string_view name) {
  return Has({"libc", "libm", "libdl", "libpthread", "librt", "libutil", "libresolv", "libmvec"},
             name.substr(0, name.find('.')));
}

}  // namespace assay
