// One probe of a lane, run as `assay probe` would be from a shell.
#pragma once

#include "tools/assay/nightly/shard_records.h"

namespace assay {

ItemResult RunLaneProbe(const std::string& words, const fs::path& root, std::optional<double> wait_s);

}  // namespace assay
