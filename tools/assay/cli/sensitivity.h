// The output of `assay mutate --sensitivity`.
#pragma once

#include "tools/assay/cli/console.h"
#include "tools/assay/mutation/sensitivity/run.h"

namespace assay {

// Returns the exit code.
int ShowSensitivity(const std::vector<records::KernelSensitivity>& kernels, Console& console);

}  // namespace assay
