// Finds the changes that an incremental build has missed.
//
// A hand-written Makefile or a build script may lack a dependency, and a mutant then survives only because it was never
// compiled. A build that has not opened a file cannot have taken in its change. So the changed files are watched, and a
// clean build is needed only when one of them is left unopened.
#pragma once

#include "tools/assay/sandbox/open_watch.h"
#include "tools/assay/tree/overlay.h"

namespace assay {

class BuildReads {
 public:
  // `files_to_change` are watched in every clean build, so that one such build answers for all of them.
  BuildReads(const fs::path& root, Strings files_to_change)
      : watch_(root), files_to_change_(std::move(files_to_change)) {}

  // Before a build. `build` tells builds apart, and `written` are the files that have just been replaced.
  void Start(const std::string& build, bool clean, const Overlay& overlay, const Strings& written);
  // When it has succeeded. For a command that builds, that is after the run.
  void EndBuild();

  // Whether the build passed over a replaced file that a clean one reads.
  bool MissedAChange() const;
  // Whether the overlay has a file that nothing has opened, and that a clean build is not known to pass over too.
  bool MayHaveMissedAChange();

 private:
  OpenWatch watch_;
  const Strings files_to_change_;
  std::map<std::string, std::map<std::string, bool>> read_when_clean_;  // By build and path.

  std::string build_;
  bool clean_ = false;
  Strings watched_, overlaid_;
  NameSet opened_by_build_;
};

}  // namespace assay
