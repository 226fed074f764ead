// What a run leaves in a scratch copy. A test that fails may skip its clean-up, and what it leaves could decide the
// next run, so new files are removed and rewritten ones are put back.
#pragma once

#include "tools/assay/sandbox/scratch.h"

namespace assay {

class Leftovers {
 public:
  explicit Leftovers(const Scratch& scratch) : scratch_(scratch) {}

  // Notes the copy as it is to be before each run.
  void Note();
  // Whether nothing has been written since. A file that came and went still shows in its folder's time.
  bool None() const { return List() == noted_; }
  // Whether some file that was noted has this name.
  bool HasFileNamed(std::string_view name) const;

  struct Rules {
    bool ordinary = false;       // The run had no defect to make it misbehave, so what it rewrote is meant to be.
    bool keep_products = false;  // The command builds, and its products cannot be told from its leftovers.
  };
  enum class Left {
    kNothing,
    kUndone,          // The copy is as it was noted, as far as the rules allow.
    kEditedSources,   // It needs a sync and a build.
    kSpoiledProducts  // It needs a clean build.
  };
  Left Undo(const Rules& rules);

 private:
  using Listing = std::map<std::string, FileStat>;

  Listing List() const;
  void RemoveAdded(const Listing& now, const Rules& rules);
  bool Restore(const std::string& path, const Rules& rules);
  void Keep(const std::string& path);

  const Scratch& scratch_;
  Listing noted_;
  NameSet ordinary_;  // The products that passing runs write.
  Overlay contents_;  // Of those that are small enough to put back.
};

}  // namespace assay
