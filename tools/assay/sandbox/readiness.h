// What must hold before a gate is worth building: its cards exist, and its inputs can be hashed.
#pragma once

#include "tools/assay/process/cards.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

// Each of the gate's `files` as "SHA256 NAME". Throws NotMeasured for one that is absent or breaks its pin.
Strings HashOutsideFiles(const Workspace& workspace, const Gate& gate);

// Throws NotMeasured when the id of one of the gate's inputs does not stand for its bytes.
void RequireHashableInputs(const Config& config, const Snapshot& snapshot, const Gate& gate);

// The cards that the gate gets when all are free. Throws NotMeasured when the machine lacks them.
CardDescription ExpectedCards(const Gate& gate);

}  // namespace assay
