#include "tools/assay/watch/card_library.h"

#include <map>
#include <mutex>

#include "tools/assay/base/hash.h"
#include "tools/assay/base/loader_list.h"
#include "tools/assay/base/regex.h"
#include "tools/card/protocol.h"

namespace assay {
namespace {

constexpr const char* kDriverName = "libcuda.so.1";

// With this variable the loader lists what it would load, and runs none of it.
Captured TraceLoading(const std::string& library, Env env) {
  env["LD_TRACE_LOADED_OBJECTS"] = "1";
  env["LD_PRELOAD"] = library;
  return Capture({.argv = {"/bin/sh"}, .env = env});
}

void RequireLoadable(const fs::path& folder) {
  const Captured traced = TraceLoading(kDriverName, {{"LD_LIBRARY_PATH", folder}});
  if (Contains(traced.out, (folder / card::kDriverLink).native()) && !Contains(traced.err, folder.native())) {
    return;
  }
  throw NotMeasured(
      fmt::format("the library that watches the card cannot be loaded from {}: {}; install an assay that "
                  "was built for this machine, or give the gate `watch = false`",
                  folder.parent_path().native(), Cut(Trim(traced.err), 300)));
}

std::optional<fs::path> AskLoaderForDriver(const std::string& search_path) {
  const Libraries loaded = ParseLoaderList(TraceLoading(kDriverName, {{"LD_LIBRARY_PATH", search_path}}).out);
  const auto found = loaded.by_name.find(kDriverName);
  if (found == loaded.by_name.end()) {
    return std::nullopt;
  }
  const fs::path behind = found->second.parent_path() / card::kDriverLink;  // An assay above this one is watching.
  return Stat(behind) ? fs::read_symlink(behind) : fs::absolute(found->second);
}

}  // namespace

// A campaign makes thousands of runs with one search path.
std::optional<fs::path> FindDriver(const Env& env) {
  static std::mutex mutex;
  static std::map<std::string, std::optional<fs::path>> by_search_path;
  const std::string search_path = Lookup(env, "LD_LIBRARY_PATH");
  const std::scoped_lock lock(mutex);
  std::optional<fs::path>& driver = by_search_path[search_path];
  if (!driver) {
    driver = AskLoaderForDriver(search_path);
  }
  return driver;
}

fs::path InstallCardLibrary(const fs::path& parent, const fs::path& driver) {
  if (parent.native().find_first_of(":;$") != std::string::npos) {
    throw NotMeasured(
        fmt::format("the card cannot be watched from {}, since LD_LIBRARY_PATH cannot hold a path with "
                    "`:`, `;` or `$`; move the project, or give the gate `watch = false`",
                    parent.native()));
  }
  static const std::string kVersion = Sha256(CardLibraryBytes());
  const fs::path folder = parent / Sha256(kVersion + driver.native()).substr(0, 16);
  if (Stat(folder)) {
    return folder;
  }
  fs::create_directories(parent);
  const TempFolder draft(parent);
  const fs::path files = draft.path() / "files";
  WriteAtomic(files / kDriverName, CardLibraryBytes());
  fs::create_symlink(kDriverName, files / "libcuda.so");
  fs::create_symlink(driver, files / card::kDriverLink);
  RequireLoadable(files);
  std::error_code another_run_was_first;
  fs::rename(files, folder, another_run_was_first);
  return folder;
}

Strings UnwatchedPrograms(const Observation& observation, const fs::path& parent) {
  NameSet of_driver, of_library;
  const fs::path real_parent = fs::weakly_canonical(parent);
  for (const SeenFile& file : observation.files) {
    if (file.before.regular() && BaseName(file.path).starts_with("libcuda.so")) {
      (Within(real_parent, file.path) ? of_library : of_driver).insert(file.loaders.begin(), file.loaders.end());
    }
  }
  Strings names;
  Regex linker(R"((^|-)(ld|lld|mold|ldconfig)(\.|$))");  // It reads the driver, and does not load it.
  for (const std::string& program : of_driver) {
    if (!of_library.contains(program) && !linker.Search(BaseName(program))) {
      names.emplace_back(BaseName(program));
    }
  }
  return names;
}

}  // namespace assay
