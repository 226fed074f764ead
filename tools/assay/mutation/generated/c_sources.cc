#include "tools/assay/mutation/generated/c_sources.h"

#include <algorithm>
#include <map>

#include "tools/assay/base/glob.h"

namespace assay {
namespace {

std::string_view Extension(std::string_view path) { return path.substr(std::min(path.rfind('.'), path.size())); }

bool IsAnyOf(std::string_view name, std::initializer_list<std::string_view> patterns) {
  return std::ranges::any_of(patterns, [name](std::string_view pattern) { return MatchName(pattern, name); });
}

// Deeper in the tree, a folder such as `external` is as likely to be a part of the project.
bool IsVendoredFolder(std::string_view name, bool at_root) {
  return IsAnyOf(name, {"[Tt]hird[Pp]arty", "[Tt]hird[_-][Pp]arty", "3rd[Pp]arty", "3rd[_-][Pp]arty", "vendor",
                        "vendored", "_vendor", "_deps", "googletest", "node_modules"}) ||
         (at_root && IsAnyOf(name, {"[Ee]xtern", "[Ee]xternal", "[Ee]xternals", "deps", "subprojects"}));
}

}  // namespace

std::string_view VendoredPart(std::string_view path) {
  std::size_t start = 0;
  for (std::size_t end = path.find('/'); end != std::string_view::npos; end = path.find('/', start)) {
    if (IsVendoredFolder(path.substr(start, end - start), start == 0)) {
      return path.substr(0, end);
    }
    start = end + 1;
  }
  const bool is_library =
      IsAnyOf(path.substr(start), {"doctest.h", "catch.hpp", "catch_amalgamated.?pp", "acutest.h", "stb_*.h"});
  return is_library ? path : "";
}

bool IsHeader(std::string_view path) {
  return Has({".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".ipp", ".tpp", ".tcc"}, Extension(path));
}

bool IsCode(std::string_view path) {
  return IsHeader(path) || Has({".c", ".cc", ".cpp", ".cxx", ".c++", ".cu"}, Extension(path));
}

Strings ChangedAndIncluders(const fs::path& root, const Strings& files, const NameSet& changed) {
  Strings reached;
  std::map<std::string, std::string> others;
  for (const std::string& file : files) {
    if (changed.contains(file)) {
      reached.push_back(file);
    } else {
      others[file] = ReadIfPresent(root / file);
    }
  }
  for (std::size_t i = 0; i < reached.size(); ++i) {
    if (!IsHeader(reached[i])) {
      continue;
    }
    std::erase_if(others, [&, name = fs::path(reached[i]).filename()](const auto& other) {
      const bool includes = Contains(other.second, name.native());
      if (includes) {
        reached.push_back(other.first);
      }
      return includes;
    });
  }
  std::ranges::sort(reached);
  return reached;
}

}  // namespace assay
