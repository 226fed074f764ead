#include "tools/assay/mutation/generated/c_sources.h"

#include <algorithm>
#include <map>

namespace assay {
namespace {

std::string_view Extension(std::string_view path) { return path.substr(std::min(path.rfind('.'), path.size())); }

}  // namespace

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
