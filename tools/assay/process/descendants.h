// The processes below this one, from /proc. Nothing here calls the allocator, so a forked supervisor may use it.
#pragma once

#include <sys/types.h>

#include <cstdint>

namespace assay {

struct Usage {
  std::int64_t processes = 0;
  std::int64_t private_bytes = 0;  // Resident and not backed by a file, so a mapped model does not count.
};

// In both functions, what is below `server` counts as descendants too. It is a Job's `fork_server`, and 0 is none.
Usage UsageOfDescendants(pid_t server);

// Kills and reaps until no child is left. The caller is a subreaper, so orphans come to it.
void EndDescendants(pid_t server);

}  // namespace assay
