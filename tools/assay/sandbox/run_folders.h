// The folders that a run needs empty.
//
// Removing a folder frees its block, and a file system that is mounted with `discard` may wait for the drive to hear of
// that. It can take longer than a quick gate runs, and a campaign has thousands of runs. So these folders are kept.
#pragma once

#include <memory>
#include <vector>

#include "tools/assay/base/files.h"

namespace assay {

// Leaves `folder` with nothing in it but the empty folder `inner`. Makes both if need be.
void ResetRunFolder(const fs::path& folder, const std::string& inner);

// A TMPDIR for each run. One thread at a time.
class TempFolders {
 public:
  struct Lent {
    std::unique_ptr<TempFolder> folder;
    FileStat when_new;
  };

  // A folder that no run has used, and that no other run has now.
  Lent Take();
  // Removes the folder if the run has used it.
  void GiveBack(Lent lent);

 private:
  std::vector<Lent> unused_;
};

}  // namespace assay
