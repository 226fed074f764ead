// What `history` and `merge` print of a gate that is failing: since when, and the command that finds the commit.
#pragma once

#include "tools/assay/cli/console.h"
#include "tools/assay/nightly/failures.h"

namespace assay {

// The records of the gate and its tests, and text for the gate and the first of them.
void ShowFailure(const GateFailure& failure, Console& console);

}  // namespace assay
