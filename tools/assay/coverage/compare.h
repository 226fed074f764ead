// The policy of `assay kernels --since`: which kernels differ from those of the merge base. Machine code decides for
// each kernel that the GPU gates' builds make on both sides, and its source decides for every other.
#pragma once

#include "tools/assay/coverage/changes.h"
#include "tools/assay/sandbox/context.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

struct KernelComparison {
  std::string since;      // A revision, as the user named it.
  Tree tree;              // The working tree, without the files that runs have created.
  std::string by_source;  // If it is set, nothing is built, and this says why.
};

// Stores what it returns. Throws NotMeasured when the working tree does not build.
KernelChanges CompareSince(const Workspace& workspace, const Context& context, const KernelComparison& request);

}  // namespace assay
