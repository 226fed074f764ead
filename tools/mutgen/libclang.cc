#include "tools/mutgen/libclang.h"

#include <dlfcn.h>

#include "tools/assay/base/process.h"
#include "tools/mutgen/cursor.h"

namespace assay::mutgen {
namespace {

// As Debian, LLVM's own releases, Red Hat and conda-forge name it.
constexpr const char* kLibraryNames[] = {"lib/libclang-19.so.1", "lib/libclang.so.19.1", "lib64/libclang.so.19.1",
                                         "lib/libclang.so.13"};

Strings LlvmPrefixes() {
  const Env env = CurrentEnv();
  if (const std::string chosen = Lookup(env, "ASSAY_LLVM"); !chosen.empty()) {
    return {chosen};
  }
  Strings prefixes;
  for (const std::string& prefix :
       Strings{ASSAY_BUILT_WITH_LLVM, "/usr/lib/llvm-19", "/usr/lib64/llvm19", "/usr", Lookup(env, "CONDA_PREFIX")}) {
    if (!prefix.empty() && !Has(prefixes, prefix)) {
      prefixes.push_back(prefix);
    }
  }
  return prefixes;
}

template <class Pointer>
void Bind(void* library, const char* name, Pointer& pointer) {
  pointer = reinterpret_cast<Pointer>(dlsym(library, name));
  if (pointer == nullptr) {
    throw NotMeasured(fmt::format("libclang is not of version 19: {}", dlerror()));
  }
}

Libclang OpenLibclang(const fs::path& path, const fs::path& resources) {
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) {
    throw NotMeasured(fmt::format("libclang does not load: {}", dlerror()));
  }
#define ASSAY_BIND(name) Bind(library, #name, name);
  ASSAY_LIBCLANG_FUNCTIONS(ASSAY_BIND)
#undef ASSAY_BIND
  const std::string version = Take(clang_getClangVersion());
  if (!Contains(version, "version 19.")) {
    throw NotMeasured(fmt::format("{} is {}, and assay needs version 19", path.native(), version));
  }
  return {path, version, resources};
}

Libclang FindLibclang() {
  const Strings prefixes = LlvmPrefixes();
  for (const std::string& prefix : prefixes) {
    const fs::path root = fs::absolute(prefix), resources = root / "lib/clang/19";
    for (const char* name : kLibraryNames) {
      if (Stat(root / name) && Stat(resources / "include/stddef.h")) {
        return OpenLibclang(root / name, resources);
      }
    }
  }
  throw NotMeasured(fmt::format("there is no libclang 19 with clang's headers in {}", Join(prefixes)));
}

}  // namespace

const Libclang& LoadLibclang() {
  static const Libclang kLoaded = FindLibclang();
  return kLoaded;
}

}  // namespace assay::mutgen
