#include "tools/assay/toolchain/python.h"

#include <algorithm>
#include <map>

#include "tools/assay/base/files.h"
#include "tools/assay/base/regex.h"

namespace assay {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
constexpr std::size_t kHeadBytes = 8192, kMostRecordBytes = 64 * kMiB;

bool IsCode(std::string_view path) {
  return path.ends_with(".pyc") || path.ends_with(".py") || path.ends_with(".so") || Contains(path, ".so.");
}

// "a/b" for a/b.py, a/__pycache__/b.cpython-311.pyc and a/b.abi3.so.
std::string ModuleOf(std::string_view path) {
  constexpr std::string_view kCache = "__pycache__/";
  const std::size_t name = path.rfind('/') + 1;
  std::string_view folder = path.substr(0, name);
  if (folder.ends_with(kCache)) {
    folder.remove_suffix(kCache.size());
  }
  return std::string(folder).append(path.substr(name, path.find('.', name) - name));
}

// A private cache of bytecode repeats a folder's whole path below its own. This is the longest end of the path that is
// the real folder, or empty.
std::string RealFolder(std::string_view folder, const std::function<bool(const std::string&)>& is_real) {
  for (std::size_t at = 0; at != kNone && at + 1 < folder.size(); at = folder.find('/', at + 1)) {
    if (std::string end(folder.substr(at)); is_real(end)) {
      return end;
    }
  }
  return "";
}

bool IsMetadata(const std::string& name) { return name.ends_with(".dist-info") || name.ends_with(".egg-info"); }

// The loaded modules, by the site folder that holds them.
std::map<std::string, NameSet> ModulesBySite(const Strings& loaded) {
  constexpr std::string_view kMark = "-packages/";
  std::map<std::string_view, NameSet> as_seen;
  for (const std::string_view path : loaded) {
    const std::size_t mark = path.rfind(kMark);
    if (mark != kNone && IsCode(path) && !Contains(path, "/__editable__")) {  // Every start loads those finders.
      as_seen[path.substr(0, mark + kMark.size())].insert(ModuleOf(path.substr(mark + kMark.size())));
    }
  }
  const auto has_metadata = [](const std::string& folder) {
    const bool is_site = folder.ends_with("/site-packages/") || folder.ends_with("/dist-packages/");
    return is_site && std::ranges::any_of(ListFolder(folder), IsMetadata);
  };
  std::map<std::string, NameSet> sites;
  for (auto& [folder, modules] : as_seen) {
    sites[RealFolder(folder, has_metadata)].merge(modules);
  }
  sites.erase("");
  return sites;
}

bool HasPackage(const NameSet& modules, std::string_view package) {
  const std::string inside = std::string(package) + "/";
  const auto next = modules.lower_bound(inside);
  return modules.contains(package) || (next != modules.end() && next->starts_with(inside));
}

// The list of top-level packages rules most distributions out. Several may share one, such as `nvidia`, so the list of
// files decides where there is one.
bool OwnsAny(const fs::path& metadata, const NameSet& modules) {
  const std::string top_level = ReadStart(metadata / "top_level.txt", kHeadBytes);
  const bool has_package = std::ranges::any_of(
      Split(top_level, '\n'), [&](std::string_view package) { return HasPackage(modules, Trim(package)); });
  if (!has_package && !Trim(top_level).empty()) {
    return false;
  }
  const std::size_t size = Stat(metadata / "RECORD").value_or(FileStat()).size;
  const std::string record = ReadStart(metadata / "RECORD", std::min(size, kMostRecordBytes));
  bool lists_code = false;
  for (const std::string_view line : Split(record, '\n')) {
    if (const std::string_view path = line.substr(0, line.find(',')); IsCode(path)) {
      lists_code = true;
      if (modules.contains(ModuleOf(path))) {
        return true;
      }
    }
  }
  const std::string name = metadata.stem();
  return !lists_code && (has_package || HasPackage(modules, name.substr(0, name.find('-'))));
}

// With the name as package indexes spell it.
void AddDistribution(const fs::path& metadata, NameSet& tools) {
  const std::string head = ReadStart(metadata / "METADATA", kHeadBytes) + ReadStart(metadata / "PKG-INFO", kHeadBytes);
  thread_local Regex name(R"((?m)^Name: *(\S+))"), version(R"((?m)^Version: *(\S+))");
  if (name.Search(head) && version.Search(head)) {
    std::string normal = ReplaceAll(std::string(name.Group(1)), "_", "-");
    std::ranges::transform(normal, normal.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
    tools.insert(fmt::format("{} {}", normal, version.Group(1)));
  }
}

// Every Python loads `encodings` from PREFIX/lib/pythonX.Y. Its headers, if it has them, give the rest of the version.
void AddInterpreters(const Strings& loaded, NameSet& tools) {
  thread_local Regex library(R"(^(.*/python(\d\.\d+)t?)/encodings/)"), full(R"(define\s+PY_VERSION\s+"([^"]+))");
  std::map<std::string, std::string> versions;  // By folder.
  for (const std::string& path : loaded) {
    if (Contains(path, "/encodings/") && library.Search(path)) {
      versions.emplace(library.Group(1), library.Group(2));
    }
  }
  for (const auto& [seen, version] : versions) {
    const fs::path folder = RealFolder(seen, [](const std::string& end) { return Stat(end + "/os.py").has_value(); });
    const fs::path header = folder.parent_path().parent_path() / "include" / folder.filename() / "patchlevel.h";
    const std::string text = folder.empty() ? "" : ReadStart(header, kHeadBytes);
    tools.insert("python " + (full.Search(text) ? std::string(full.Group(1)) : version));
  }
}

}  // namespace

NameSet DescribePython(const Strings& loaded) {
  NameSet tools;
  AddInterpreters(loaded, tools);
  for (const auto& [site, modules] : ModulesBySite(loaded)) {
    for (const std::string& name : ListFolder(site)) {
      if (IsMetadata(name) && OwnsAny(site + name, modules)) {
        AddDistribution(site + name, tools);
      }
    }
  }
  return tools;
}

}  // namespace assay
