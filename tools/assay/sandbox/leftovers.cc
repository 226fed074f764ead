#include "tools/assay/sandbox/leftovers.h"

namespace assay {

std::set<std::string> Leftovers::Clear(const std::function<bool(const std::string&)>& keep) const {
  std::set<std::string> changed;
  const std::map<std::string, FileStat> after = scratch_.Products();
  for (const auto& [path, stat] : before_) {
    const auto now = after.find(path);
    if (now == after.end() || (!stat.folder() && now->second != stat)) {
      changed.insert(path);
    }
  }
  for (const auto& item : after) {
    if (before_.contains(item.first)) {
      continue;
    }
    if (keep(item.first)) {
      changed.insert(item.first);
    } else {
      fs::remove_all(scratch_.root() / item.first);
    }
  }
  return changed;
}

}  // namespace assay
