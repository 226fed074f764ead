// The kernel's word (inotify) on which folders have changed, so that the others need not be looked at.
//
// Watches are a limited resource that the user's editor and the gates' own tests draw on too. This takes at most a
// quarter of them, and the caller goes on polling each folder that gets none.
#pragma once

#include <unordered_map>

#include "tools/assay/base/files.h"

namespace assay {

class FolderEvents {
 public:
  FolderEvents();

  // Whether later changes to the folder at `on_disk` will be reported, under `name`.
  bool Watch(const std::string& name, const std::string& on_disk);

  // The folders in which a name came or went, or a file was written, since the last call. Nothing when any folder may
  // have changed: events were lost, or a folder moved with all that is below it.
  std::optional<NameSet> TakeChanged();

 private:
  Fd queue_;
  std::size_t most_watches_;
  std::unordered_map<int, std::string> names_;  // By watch descriptor.
};

}  // namespace assay
