// Merged results become this checkout's own, so that `assay evidence` shows them.
#pragma once

#include "tools/assay/nightly/merge.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

// Whether the shards ran on the working tree, apart from the files that runs here have created.
bool RanOn(const Merged& merged, const Workspace& workspace, const Snapshot& snapshot);

// Takes the results of the gates and mutants that this project has. Each stays bound to the content that it ran on.
void ImportResults(const Merged& merged, const Workspace& workspace, const Snapshot& snapshot);

}  // namespace assay
