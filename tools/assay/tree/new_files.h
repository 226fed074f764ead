// The files that have appeared in the working tree since a snapshot, found without asking git to walk the tree again.
//
// A folder's times change whenever a name in it comes or goes. So each look takes the times of every folder that git
// does not ignore, lists those that changed, and asks git only about names that it has not seen before. A run of many
// gates would pay for every folder after every gate, so it changes over to taking only the times of those folders that
// the kernel reports. A short run does not, because ending the kernel's watch takes several milliseconds.
#pragma once

#include <unordered_set>

#include "tools/assay/tree/folder_events.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

class NewFiles {
 public:
  NewFiles(const Workspace& workspace, const Snapshot& before) : workspace_(workspace), before_(before) {}

  // Those that exist now, sorted, less ignored files, declared outputs and assay's own. A repository is one path.
  Strings Look();

  // How often a folder's times have been taken to see whether it changed.
  std::size_t polls() const { return polls_; }

 private:
  // Here a folder's path ends with a slash, and the root's is empty.
  struct Folder {
    std::optional<FileStat> stat;           // Unset while the folder could change again and keep its times.
    std::optional<FileStat> rules;          // Of its .gitignore.
    std::unordered_set<std::string> names;  // Those of the last listing that are no entries of the snapshot.
  };

  void UnwatchReported();
  Strings ChangedFolders();
  Strings UnknownPathsIn(Strings folders, std::int64_t now_ns);
  Strings Relist(const std::string& path, std::int64_t now_ns);
  Strings UpdateNames(const std::string& path, Folder& folder);
  void Forget(const std::string& path);
  Strings Admit(const Strings& paths);
  std::string OnDisk(const std::string& path) const;

  const Workspace& workspace_;
  const Snapshot& before_;
  std::map<std::string, Folder> folders_ = {{"", Folder()}};
  NameSet found_;
  NameSet unwatched_ = {""};  // The folders of which the kernel's silence says nothing.
  std::size_t polls_ = 0;
  std::optional<FolderEvents> events_;
};

}  // namespace assay
