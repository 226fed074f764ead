// What several machines need in order to act as one.
#pragma once

#include "tools/assay/sandbox/local_host.h"

namespace assay {

// A Sandbox that passes each request to one on the first of its gate's machines.
std::unique_ptr<Sandbox> OpenRouter(Host& hosts, const SandboxOptions& options, const fs::path& state);

// The place of a gate that no machine suits. All that it is asked is not measured, for that reason.
std::unique_ptr<Host> Nowhere(LocalHost& local, std::string why);

}  // namespace assay
