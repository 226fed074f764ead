// The tables of block versions 1 to 3. Nothing writes them any more; a reader needs them to check the blocks that
// exist.
#pragma once

#include "tools/assay/evidence/evidence.h"

namespace assay {

// `key` is empty for a block that is not signed.
std::string RenderOldTable(int version, Evidence evidence, const std::string& key);

}  // namespace assay
