// Guards against a gate that runs in a scratch copy and uses the original tree, whose binaries hold no mutant.
#pragma once

#include "tools/assay/sandbox/execute.h"
#include "tools/assay/sandbox/open_watch.h"
#include "tools/assay/tree/overlay.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

// Throws NotMeasured when the gate's command, build or variables name the original tree or a folder built from it.
void RequireSelfContained(const Workspace& workspace, const Gate& gate, const Place& place);

// For what no word of the command shows. It notes any opening of the original of an overlaid file, or of a program
// built in the original tree.
class OriginalWatch {
 public:
  OriginalWatch(const Workspace& workspace, const Snapshot& snapshot);

  void Start(const Overlay& overlay);
  // Throws NotMeasured, naming a file that was opened since Start.
  void RequireUnused();

 private:
  OpenWatch watch_;
  Strings programs_, bytecode_;
};

}  // namespace assay
