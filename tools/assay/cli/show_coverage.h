// Which kernels the gates launched, as `assay kernels` and `assay pr` show it.
#pragma once

#include "tools/assay/cli/console.h"
#include "tools/assay/coverage/launches.h"

namespace assay {

// The records are of every kernel. Without `all`, the rows leave out those that were launched.
void ShowCoverage(const Coverage& coverage, bool all, Console& console);

}  // namespace assay
