// One row for a comparison, as `compare` and `bisect` print it.
#pragma once

#include "records/probe_kinds.h"
#include "tools/assay/cli/console.h"

namespace assay {

// It emits the record too.
void ShowComparison(const records::Comparison& found, Console& console);

}  // namespace assay
