// What a build tool's own data says of a program: whether it is still made, from which files, and whether it is
// current.
#pragma once

#include "tools/assay/sandbox/execute.h"
#include "tools/assay/tree/inputs.h"
#include "tools/assay/tree/snapshot.h"

namespace assay {

// For programs built in `place`, which holds the snapshot's files. Throws Refused when one was made from a file of the
// repository that is no input of the gate. Throws NotMeasured when the build no longer makes one, or when it is older
// than what it is made from.
void CheckBuildGraph(const Config& config, const Gate& gate, const Snapshot& snapshot, const Place& place,
                     const std::vector<fs::path>& programs);

}  // namespace assay
