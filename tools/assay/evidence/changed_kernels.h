// The sections on the kernels that a change altered. Those that lack a launch stand above the gates' rows, since green
// gates would otherwise suggest that the change was tested.
#pragma once

#include "tools/assay/evidence/evidence.h"

namespace assay {

// Each is empty when it has nothing to say.
std::string UnlaunchedKernelSection(const Evidence& evidence);
std::string ChangedKernelSection(const Evidence& evidence);

}  // namespace assay
