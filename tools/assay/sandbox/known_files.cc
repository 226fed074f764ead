#include "tools/assay/sandbox/known_files.h"

#include <algorithm>
#include <array>

#include "tools/assay/base/hash.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/observe/observation.h"

namespace assay {
namespace {

template <std::size_t N>
bool ContainsAny(std::string_view path, const std::array<const char*, N>& parts) {
  return std::ranges::any_of(parts, [&](const char* part) { return Contains(path, part); });
}

bool IsHexFolder(std::string_view part) {
  return part.size() == 1 && std::isxdigit(static_cast<unsigned char>(part.front())) != 0;
}

}  // namespace

bool IsBookkeeping(std::string_view path) {
  const std::string_view name = BaseName(path);
  if (name.starts_with(".ninja_") || name == ".rustc_info.json" || name.starts_with(".cargo-")) {
    return true;
  }
  if (Contains(path, "CMakeFiles/")) {
    return name.starts_with("compiler_depend.") || name.starts_with("depend.") ||
           ContainsAny(path, std::array{"/Progress", "/cmake.check_cache", "/cmake.verify_globs", "/CMakeOutput.log",
                                        "/CMakeError.log", "/CMakeConfigureLog.yaml"});
  }
  return Contains(path, "/.fingerprint") || (Contains(path, "/incremental") && Contains(path, "target/"));
}

bool IsIncidental(std::string_view path) {
  if (path.starts_with("/dev/")) {
    return !path.starts_with("/dev/shm/");
  }
  return Has({"/proc", "/sys", "/dev"}, path) || path.starts_with("/proc/") || path.starts_with("/sys/") ||
         ContainsAny(path, std::array{"__pycache__", ".pytest_cache", "pytest-cache-files-", "/pytest-of-", "/.nv/",
                                      "/.ccache/", "/.cache/ccache", "/ccache-tmp", "/.cache/sccache", "/.cache/pip/",
                                      "/.global-cache", "/.package-cache", "Testing/Temporary"});
}

bool IsInCompilerCache(std::string_view path) {
  const std::vector<std::string_view> parts = Split(path, '/');
  if (parts.size() < 4 || !IsHexFolder(parts[parts.size() - 2])) {
    return false;
  }
  return IsHexFolder(parts[parts.size() - 3]) || parts.back().starts_with("stats") || parts.back() == "CACHEDIR.TAG";
}

bool IsDependencyList(std::string_view path) {
  return Has({".d", ".dep", ".P", ".Po", ".Plo"}, fs::path(path).extension().native()) ||
         Contains(BaseName(path), "depend");
}

bool HoldsConfiguration(std::string_view path) {
  return Has({"CMakeCache.txt", "build.ninja", "Makefile"}, BaseName(path));
}

bool IsInEnvironment(const fs::path& root, const std::string& path) {
  for (fs::path folder = fs::path(path).parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    const bool named_so = Has({"node_modules", "site-packages"}, folder.filename().native());
    if (named_so || Stat(root / folder / "pyvenv.cfg") || Stat(root / folder / "conda-meta")) {
      return true;
    }
  }
  return false;
}

bool IsCompiledSource(const fs::path& path) {
  return Has({".c", ".cc", ".cpp", ".cxx", ".cu", ".h", ".hh", ".hpp", ".cuh", ".rs"}, path.extension().native());
}

bool IsCompiledFile(const fs::path& file) {
  const std::string start = ReadStart(file, 7);
  return start.starts_with("\177ELF") || start == "!<arch>";
}

bool HaveSameBytes(const fs::path& a, const fs::path& b) {
  const std::optional<FileStat> first = Stat(a), second = Stat(b);
  return first && second && first->regular() && second->regular() && first->size == second->size &&
         Hasher().AddFile(a).Hex() == Hasher().AddFile(b).Hex();
}

std::string CacheEntry(const fs::path& folder, const std::string& name) {
  const std::string cache = ReadIfPresent(folder / "CMakeCache.txt");
  Regex entry("\n" + name + R"(:\w+=(.+))");
  return entry.Search(cache) ? std::string(entry.Group(1)) : "";
}

}  // namespace assay
