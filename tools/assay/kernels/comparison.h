// The kernels of one or two binaries, as records.
#pragma once

#include "records/trust_kinds.h"
#include "tools/assay/kernels/device_code.h"

namespace assay {

// By symbol, then architecture. With no base, each kernel is `listed`.
std::vector<records::KernelStatus> CompareKernels(const std::optional<DeviceCode>& base, const DeviceCode& code);

// "32", or "32 -> 40" where both sides have the figure and it differs.
std::string FromTo(std::int64_t base, std::int64_t now);

}  // namespace assay
