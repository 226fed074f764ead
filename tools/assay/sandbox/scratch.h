// A copy of the working tree under .assay/scratch, kept between runs so that its builds are incremental.
//
// Whatever a crash or a gate left in it, Sync makes it hold the snapshot's files with an overlay on top. Every file
// that Sync writes is newer than everything built before, so a build tool sees each change.
#pragma once

#include "tools/assay/observe/observation.h"
#include "tools/assay/sandbox/place.h"
#include "tools/assay/sandbox/slot.h"
#include "tools/assay/tree/overlay.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

class Scratch {
 public:
  // Takes the copy of this name, or a numbered sibling while another assay has it.
  Scratch(const Workspace& workspace, const Snapshot& snapshot, const std::string& name);

  const fs::path& root() const { return slot_.path(); }
  // The ignored paths that the copy links to: those of `share`, and gates' `files` that lie in the tree.
  const Strings& shared() const { return shared_; }
  // It holds the copy's lock while a command runs.
  Place place() const;

  // Returns whether any file had to change. Throws NotMeasured when one that it needs has been edited since the
  // snapshot.
  bool Sync(const Overlay& overlay);
  // Removes everything but what Sync put there.
  void RemoveBuilt();
  // Makes files that Sync put there newer than everything built before.
  void Touch(const NameSet& paths);

  // Stores which files are in place. A record that lags behind costs the next process some copying.
  void Save();

  // The sources that a build or a run may have used, and of which the copy no longer has the original's bytes. It is
  // for a copy with no overlay.
  NameSet Rewritten(const Observation& observation) const;

 private:
  struct Placed {
    std::string key, stat;
  };

  bool IsRewritten(const std::string& path) const;
  bool Wanted(const std::string& path, const Overlay& overlay) const;

  bool RemoveUnwanted(const Overlay& overlay);
  void PutFiles(const Overlay& overlay);
  void Furnish() const;
  void Put(const std::string& path, const std::string& key, const std::function<void(const fs::path&)>& write);
  void CopyOriginal(const std::string& path, const DiskFile& file, const fs::path& to) const;

  OverlayFile Rebased(const std::string& path, OverlayFile file) const;

  const Workspace& workspace_;
  const Snapshot& snapshot_;
  const Strings shared_;
  const Slot slot_;
  const fs::path& root_ = slot_.path();
  std::map<std::string, Placed> placed_;
  std::map<std::string, OverlayFile> pristine_;  // Of overlaid files, so that the user may go on editing theirs.
  bool unsaved_ = false;
  bool wrote_ = false;  // The Sync that is going on has.
};

}  // namespace assay
