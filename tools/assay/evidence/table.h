// The part of a block that people read.
#pragma once

#include "tools/assay/evidence/evidence.h"

namespace assay {

// A reader renders this again from the payload and compares, so for block version 1 it must never change by a byte.
std::string RenderTable(const Evidence& evidence);

// Version 2 adds sections to that table. `key` is empty for a block that is not signed.
std::string RenderTableTwo(Evidence evidence, const std::string& key);

// In version 3, the heading of generated mutants also says what was not reached, not measured or not tried.
std::string RenderTableThree(Evidence evidence, const std::string& key);

}  // namespace assay
