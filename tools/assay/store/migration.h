// Release 0.1.0 kept each kind of result in a layout of its own. This moves them onto shelves.
#pragma once

#include "tools/assay/base/files.h"

namespace assay {

// Does nothing when there is nothing to move. It may be interrupted at any point, and goes on the next time.
void MigrateResults(const fs::path& state);

}  // namespace assay
