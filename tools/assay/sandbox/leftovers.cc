#include "tools/assay/sandbox/leftovers.h"

#include <algorithm>

namespace assay {

Leftovers::Listing Leftovers::List() const {
  Listing listing = {{".", Lstat(scratch_.root()).value_or(FileStat())}};
  Walk(scratch_.root(), [&](const std::string& path, const FileStat& stat) {
    if (path == ".git") {
      return false;
    }
    listing.emplace(path, stat);
    return true;
  });
  return listing;
}

void Leftovers::Keep(const std::string& path) {
  constexpr std::int64_t kMostBytes = 16 * kMiB;
  const fs::path file = scratch_.root() / path;
  ordinary_.insert(path);
  contents_.erase(path);
  if (Lstat(file).value_or(FileStat()).size <= kMostBytes) {
    contents_[path] = ReadOverlayFile(file);
  }
}

void Leftovers::Note() {
  noted_ = List();
  for (auto& [path, content] : contents_) {
    content = ReadOverlayFile(scratch_.root() / path);
  }
}

bool Leftovers::HasFileNamed(std::string_view name) const {
  return std::ranges::any_of(noted_, [&](const auto& item) { return item.first.ends_with(name); });
}

void Leftovers::RemoveAdded(const Listing& now, const Rules& rules) {
  for (const auto& item : now) {
    const std::string& path = item.first;
    if (noted_.contains(path)) {
      continue;
    }
    if (rules.keep_products && rules.ordinary) {
      ordinary_.insert(path);
    }
    if (!rules.keep_products || !ordinary_.contains(path)) {
      fs::remove_all(scratch_.root() / path);
    }
  }
}

// Returns false for a product that only a build can make again.
bool Leftovers::Restore(const std::string& path, const Rules& rules) {
  if (rules.keep_products) {
    return true;
  }
  if (rules.ordinary) {
    Keep(path);
  }
  const fs::path file = scratch_.root() / path;
  const auto kept = contents_.find(path);
  if (kept == contents_.end()) {
    return ordinary_.contains(path);
  }
  if (!kept->second) {
    fs::remove(file);
  } else if (kept->second != ReadOverlayFile(file)) {
    WriteOverlayFile(file, *kept->second);
  }
  return true;
}

Leftovers::Left Leftovers::Undo(const Rules& rules) {
  const Listing now = List();
  if (now == noted_) {
    return Left::kNothing;
  }
  RemoveAdded(now, rules);
  Left left = Left::kUndone;
  for (const auto& [path, stat] : noted_) {
    const auto found = now.find(path);
    const bool same = found != now.end() && (stat.folder() || found->second == stat);
    if (same) {
      continue;
    }
    if (scratch_.IsSource(path)) {
      left = std::max(left, Left::kEditedSources);
    } else if (!Restore(path, rules)) {
      left = Left::kSpoiledProducts;
    }
  }
  Note();
  return left;
}

}  // namespace assay
