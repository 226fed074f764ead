// From the paths that a user names, or from the config, to the files that get generated mutants.
#pragma once

#include "tools/assay/tree/workspace.h"

namespace assay {

struct ChosenFiles {
  Strings files;
  Strings passed_over;  // Only because of their language.
};

// The files under `paths`, or without any, those of `[mutants] sources`. A test or a file of tooling counts only when a
// path names it exactly. Vendored code and a folder of tooling count only when a path or `sources` names them.
//
// Python beside C is mostly tooling that no gate runs. So where a folder or `sources` has several languages, only the
// first counts that the gates can try, and those that a pattern of `sources` names by their ending.
ChosenFiles FilesToMutate(const Workspace& workspace, const Snapshot& snapshot, const Strings& paths);

}  // namespace assay
