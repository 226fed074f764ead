// The config's gates as the records that `assay list` prints.
#pragma once

#include "records/harness_kinds.h"
#include "tools/assay/config/config.h"

namespace assay {

std::vector<records::GateInfo> DescribeGates(const Config& config, const std::vector<const Gate*>& gates);

}  // namespace assay
