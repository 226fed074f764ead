// A name under which one assay at a time keeps a copy of the tree, or caches.
#pragma once

#include "tools/assay/process/file_lock.h"

namespace assay {

class Slot {
 public:
  // Takes the one of this name in .assay/scratch, or a numbered sibling if another assay has it for `wait_s`.
  Slot(const fs::path& state, const std::string& name, double wait_s);

  const fs::path& path() const { return path_; }
  int lock() const { return lock_->fd(); }

 private:
  fs::path path_;
  std::optional<FileLock> lock_;
};

inline fs::path ScratchFolder(const fs::path& state) { return state / "scratch"; }

// For a map whose keys are paths.
bool AnyBelow(const auto& paths, const std::string& folder) {
  const auto next = paths.lower_bound(folder + "/");
  return next != paths.end() && next->first.starts_with(folder + "/");
}

// Whether a link among its folders would send a write or a removal elsewhere.
bool IsBehindALink(const fs::path& file);

// Clears a path below `root` for a new file. A link or a file where a folder belongs would send the write elsewhere.
void MakeRoom(const fs::path& root, const std::string& path);

// Of a path below `root`, which itself stays.
void RemoveEmptyFoldersAbove(const fs::path& root, const std::string& path);

}  // namespace assay
