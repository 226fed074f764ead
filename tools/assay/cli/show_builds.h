// What `assay run --build-only` prints.
#pragma once

#include "tools/assay/cli/console.h"
#include "tools/assay/sandbox/context.h"

namespace assay {

// Builds the gates, and returns the exit code.
int ShowBuilds(const Context& context, const Gates& gates, bool clean, Console& console);

}  // namespace assay
