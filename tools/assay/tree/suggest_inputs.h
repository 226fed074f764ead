// Turns the files that a gate was seen to read into `inputs` patterns. A list of those very files would go on vouching
// for a tree to which a header, a module or a golden file was added, so the patterns take every file of the same kind
// in the same folder. They leave out the folders that the gate never read, and the tests of other gates.
#pragma once

#include "tools/assay/config/config.h"
#include "tools/assay/tree/snapshot.h"

namespace assay {

// `used` are keys of `snapshot.files`. The patterns also take whole submodules, and the build and test configuration in
// and above the folders that were read. Each matches a file. They are sorted by folder, and within a folder an
// exception (`!`) follows the pattern that it narrows, so their order must be kept.
Strings SuggestInputs(const Config& config, const Snapshot& snapshot, const Strings& used);

}  // namespace assay
