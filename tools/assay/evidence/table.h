// The part of a block that people read.
#pragma once

#include "tools/assay/evidence/evidence.h"

namespace assay {

// A reader renders this again from the payload and compares, so for block version 1 it must never change by a byte.
std::string RenderTable(const Evidence& evidence);

// Version 2 adds sections to that table. `key` is empty for a block that is not signed.
std::string RenderTableTwo(Evidence evidence, const std::string& key);

}  // namespace assay
