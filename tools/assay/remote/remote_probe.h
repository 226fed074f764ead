// A probe on another host: the host's own `assay-probe-NAME`, or else this machine's, which is sent for the run.
#pragma once

#include "tools/assay/remote/connection.h"

namespace assay {

FinishedProbe RunProbeOn(Connection& connection, const ProbeRequest& request);

// The far end of that.
std::optional<FinishedProbe> ServeProbe(const calls::Probe& call, const fs::path& folder, const Progress& remark);

}  // namespace assay
