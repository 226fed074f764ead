// The logs of gates, in .assay/logs/GATE/TIME-PID.
#pragma once

#include "tools/assay/base/files.h"

namespace assay {

// A folder, not yet made, for the logs of a gate's next run. Those of all but its latest few runs are removed.
fs::path NextLogFolder(const fs::path& state, const std::string& gate);

}  // namespace assay
