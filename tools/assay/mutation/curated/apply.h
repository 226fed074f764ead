// Turns a patch into the files that it makes. git does the applying, in a temporary folder.
#pragma once

#include "tools/assay/mutation/curated/patch.h"
#include "tools/assay/tree/overlay.h"

namespace assay {

struct Applied {
  Overlay overlay;
  std::string problem;  // Why it does not apply; empty when it does.
};

// Line ends may differ between the patch and the sources. Throws Refused for a patch that reaches outside the tree.
Applied ApplyPatch(const fs::path& root, const Snapshot& snapshot, const Patch& patch);

}  // namespace assay
