// What must hold before a gate is worth building: its cards exist, and its inputs can be hashed.
#pragma once

#include "tools/assay/process/cards.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

// Each of the gate's `files` as "SHA256 NAME". Throws NotMeasured for one that is absent or breaks its pin.
Strings HashOutsideFiles(const Workspace& workspace, const Gate& gate);

// The same, and throws NotMeasured also when the machine lacks the cards or an input's id does not stand for its bytes.
Strings CheckReadiness(const Workspace& workspace, const Snapshot& snapshot, const Gate& gate);

// Whether the gate could get cards like these here.
bool MachineHas(const Gate& gate, const CardDescription& cards);

}  // namespace assay
