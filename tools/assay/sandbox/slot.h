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

}  // namespace assay
