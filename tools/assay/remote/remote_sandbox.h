// A Sandbox on another host. The logs of each run, and the `outputs` that it wrote, come back to this machine.
#pragma once

#include "tools/assay/remote/remote_host.h"

namespace assay {

std::unique_ptr<Sandbox> OpenRemoteSandbox(RemoteHost& host, const SandboxOptions& options);

}  // namespace assay
