// What a gate declares that it writes is what its user will look for in their own tree.
#pragma once

#include "tools/assay/sandbox/leftovers.h"

namespace assay {

// The patterns of those files: its `outputs` and its `report`.
Strings HandedOver(const Gate& gate);

// Copies the files that the command wrote in a copy, and that its `outputs` or `report` name, to the same paths below
// `to`. Tracked files and the products of builds stay where they are.
void HandOverOutputs(const Gate& gate, const Observation& observation, const BuildMemory& memory,
                     const Leftovers& leftovers, const fs::path& to);

}  // namespace assay
