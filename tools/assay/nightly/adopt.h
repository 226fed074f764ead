// Merged results become this checkout's own, so that `assay evidence` shows them.
#pragma once

#include "tools/assay/nightly/merge.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

// Takes the results of the gates and curated mutants that this project has. Each stays bound to the content that it ran
// on. Returns whether that is the working tree.
bool Adopt(const Merged& merged, const Workspace& workspace);

}  // namespace assay
