// One of a lane's probes, as an item of a nightly run.
#pragma once

#include "tools/assay/nightly/shard_records.h"
#include "tools/assay/probe/run_probe.h"

namespace assay {

// Runs a probe wherever the lane's are run, and stores it.
using ProbeRunner = std::function<FinishedProbe(const ProbeRequest&)>;

// `words` are what would follow `assay probe` in a shell.
ItemResult RunLaneProbe(const std::string& words, const ProbeRunner& run);

}  // namespace assay
