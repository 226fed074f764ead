// The inherited variables that would let a run pass without testing what its gate says it tests. A shell keeps such a
// variable long after the debugging that it was set for, and no result would show it. A gate's own `env` may set them.
#pragma once

#include "tools/assay/base/process.h"

namespace assay {

// Removes those that turn assertions or compilers off or move kernels off the card, and those of make's flags that
// skip commands or ignore their failure. Its other flags and its variables stay.
void ClearSwitches(Env& env);

}  // namespace assay
