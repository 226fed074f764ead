// What a run leaves in a copy. A test that fails may skip its clean-up, and what it leaves could decide the next run.
//
// The copy is listed, and not taken from the observation, so that this also holds for a run that was not observed.
#pragma once

#include "tools/assay/sandbox/build_memory.h"

namespace assay {

class Leftovers {
 public:
  Leftovers(fs::path root, const BuildMemory& memory) : root_(std::move(root)), memory_(memory) {}

  // Notes the copy as it is to be before each run.
  void Note() { noted_ = List(); }
  // Whether nothing has been written since. A file that came and went still shows in its folder's time.
  bool None() const { return List() == noted_; }

  Strings Added() const;

  enum class Left {
    kNothing,
    kUndone,
    kEdited,   // A source or a product was changed, and the copy needs a sync and a build.
    kSpoiled,  // A file was changed that no known step can make again.
  };
  // Removes the files that were added, apart from what a command has compiled.
  Left Undo();

 private:
  using Listing = std::map<std::string, FileStat>;

  Listing List() const;
  void RemoveAdded(const Listing& now) const;
  void NoteWhatRemains(Listing before_removing);

  const fs::path root_;
  const BuildMemory& memory_;
  Listing noted_;
};

}  // namespace assay
