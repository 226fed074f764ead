// A copy of the working tree under .assay/scratch, kept between runs so that its builds are incremental.
//
// Whatever a crash or a gate left in it, Sync makes it hold the snapshot's files with an overlay on top. Every file
// that Sync writes is newer than everything built before, so a build tool sees each change.
#pragma once

#include "tools/assay/process/file_lock.h"
#include "tools/assay/sandbox/execute.h"
#include "tools/assay/tree/overlay.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

class Scratch {
 public:
  // Takes the copy of this name, or a numbered sibling while another assay has it.
  Scratch(const Workspace& workspace, const Snapshot& snapshot, const std::string& name);

  ~Scratch();

  const fs::path& root() const { return root_; }
  // It holds the copy's lock while a command runs.
  Place place() const;

  struct Synced {
    bool emptied = false;  // Everything that was built has been removed.
    Strings written;
  };
  // Throws NotMeasured when a file that it needs has been edited since the snapshot. What was built is removed when the
  // overlay adds or removes other files than the last one did, or changes a build file.
  Synced Sync(const Overlay& overlay);
  // Makes a file that Sync put there newer than everything built before.
  void Touch(const std::string& path);
  // Makes the next Sync, in this process or a later one, remove everything that was built.
  void RequireCleanBuild() const;

  bool IsSource(const std::string& path) const { return placed_.contains(path); }
  // The entries of which the copy no longer has the original's bytes. It is for a copy with no overlay.
  Tree Rewritten() const;

 private:
  struct Placed {
    std::string key, stat;
  };
  std::string Shape(const Overlay& overlay) const;
  bool Wanted(const std::string& path, const Overlay& overlay) const;
  void RemoveBuilt(const Overlay& overlay);
  bool RemoveUnwanted(const Overlay& overlay);
  void PutFiles(const Overlay& overlay);
  void LinkShared() const;
  void Put(const std::string& path, const std::string& key, const std::function<void(const fs::path&)>& write);
  void CopyOriginal(const std::string& path, const DiskFile& file, const fs::path& to) const;
  void SavePlaced() const;
  void MakeRoom(const std::string& path) const;
  OverlayFile Rebased(const std::string& path, OverlayFile file) const;
  fs::path Beside(const char* suffix) const { return root_.native() + suffix; }

  const Workspace& workspace_;
  const Snapshot& snapshot_;
  fs::path root_;
  std::optional<FileLock> lock_;
  std::map<std::string, Placed> placed_;
  std::map<std::string, OverlayFile> pristine_;  // Of overlaid files, so that the user may go on editing theirs.
  Strings written_;                              // By the Sync that is going on.
};

}  // namespace assay
