// `assay evidence`, first step: the stored results that speak for the working tree.
#pragma once

#include "tools/assay/coverage/launches.h"
#include "tools/assay/evidence/evidence.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

// A snapshot without the files that are about to hold a block, or are the text for one. No run has read them, unless
// git tracks them.
Snapshot SnapWithoutTexts(const Workspace& workspace, const Strings& files);

// The tree without the untracked files that runs have created, which void no result.
Tree TreeBeforeRuns(const Workspace& workspace, const Snapshot& snapshot);

// Without its trees. A gate with no result on these inputs brings its latest, marked stale.
Evidence CollectEvidence(const Workspace& workspace, const Snapshot& snapshot, const std::vector<const Gate*>& gates);

// What the GPU gates among these launched in their results on the working tree.
GateLaunches CollectLaunches(const Workspace& workspace, const Snapshot& snapshot, const Gates& gates,
                             Counting counting);

// Whether anything in it has run.
bool HasResults(const Evidence& evidence);

// The inputs of its results that git still does not track.
Strings UntrackedInputs(const Evidence& evidence, const Snapshot& snapshot);

}  // namespace assay
