// What has happened to the working tree since a snapshot.
//
// The question is asked after every gate, so its cost must not grow with files that the gate does not read. Edits are
// looked for among the gate's inputs alone, and new files by the times of folders.
#pragma once

#include <mutex>

#include "tools/assay/tree/inputs.h"
#include "tools/assay/tree/new_files.h"

namespace assay {

// Make one for each snapshot. Threads may share it. The workspace and the snapshot must outlive it.
class TreeWatch {
 public:
  TreeWatch(const Workspace& workspace, const Snapshot& before);

  // The gate's inputs that were written, touched or removed. Times count as well as content, since an edit that was
  // undone again may have been compiled. A file that an earlier run created may be written again with the same bytes.
  Strings EditedInputs(const Gate& gate) const;

  // The same for every entry of the snapshot.
  Tree Edited() const;

  // All the new files that are neither ignored nor declared outputs. Each is noted in the workspace.
  Strings Created();

 private:
  bool IsEdited(const Entry& entry) const;
  bool IsEdited(const std::string& path, const DiskFile& file) const;

  const Workspace& workspace_;
  const Snapshot& before_;
  const InputIndex inputs_;
  const NameSet made_by_earlier_runs_;
  std::mutex new_files_mutex_;
  NewFiles new_files_;
};

}  // namespace assay
