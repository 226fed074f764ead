// `assay run -- COMMAND`: a gate with no config, no repository and no build, so there is no content to bind it to.
#pragma once

#include "tools/assay/sandbox/sandbox.h"
#include "tools/assay/store/store.h"

namespace assay {

// Leaves nothing behind but the log of a run that did not pass.
GateRun RunLoneCommand(Gate gate, bool share_card, std::optional<int> strict_seed, const Progress& waiting);

}  // namespace assay
