#include "tools/assay/sandbox/leftovers.h"

#include <unistd.h>

#include <algorithm>
#include <ranges>

namespace assay {

Leftovers::Listing Leftovers::List() const {
  Listing listing = {{".", Lstat(root_).value_or(FileStat())}};
  Walk(root_, [&](const std::string& path, const FileStat& stat) {
    if (path == ".git") {
      return false;
    }
    listing.emplace(path, stat);
    return true;
  });
  return listing;
}

Strings Leftovers::Added() const {
  Strings added;
  for (const auto& item : List()) {
    if (!noted_.contains(item.first)) {
      added.push_back(item.first);
    }
  }
  return added;
}

// Backwards, so that a folder is empty by its turn unless it holds something that stays.
void Leftovers::RemoveAdded(const Listing& now) const {
  for (const auto& [path, stat] : std::views::reverse(now)) {
    if (noted_.contains(path) || memory_.IsBuilt(path)) {
      continue;
    }
    if (stat.folder()) {
      rmdir((root_ / path).c_str());
    } else {
      fs::remove(root_ / path);
    }
  }
}

// Removing has changed only the folders and what was added, so the other files need no second look.
void Leftovers::NoteWhatRemains(Listing before_removing) {
  Strings removed;
  for (auto& [path, stat] : before_removing) {
    if (!stat.folder() && noted_.contains(path)) {
      continue;
    }
    if (const std::optional<FileStat> now = Lstat(root_ / path)) {
      stat = *now;
    } else {
      removed.push_back(path);
    }
  }
  for (const std::string& path : removed) {
    before_removing.erase(path);
  }
  noted_ = std::move(before_removing);
}

Leftovers::Left Leftovers::Undo() {
  Listing now = List();
  if (now == noted_) {
    return Left::kNothing;
  }
  RemoveAdded(now);
  Left left = Left::kUndone;
  for (const auto& [path, stat] : noted_) {
    const auto found = now.find(path);
    const bool same = found != now.end() && (stat.folder() || found->second == stat);
    if (same || memory_.IsBuilt(path) || memory_.versions().PassesOver(path)) {
      continue;
    }
    const bool can_be_mended = memory_.versions().sources().Has(path) || memory_.products().contains(path);
    left = std::max(left, can_be_mended ? Left::kEdited : Left::kSpoiled);
  }
  NoteWhatRemains(std::move(now));
  return left;
}

}  // namespace assay
