// The processes below this one, from /proc. Nothing here calls the allocator, so a forked supervisor may use it.
#pragma once

#include <sys/types.h>

#include <cstdint>

namespace assay {

struct Usage {
  std::int64_t processes = 0;
  std::int64_t private_bytes = 0;  // Resident and not backed by a file, so a mapped model does not count.
};

Usage UsageOfDescendants();

// Kills and reaps until no child is left. The caller is a subreaper, so orphans come to it.
void EndDescendants();

// While it lives, a supervisor that this thread starts takes what is below `server` for its own descendants. The server
// is the command of another supervisor of this process, and a subreaper that forks for one run at a time. 0 is none.
class Adoption {
 public:
  explicit Adoption(pid_t server);
  Adoption(const Adoption&) = delete;
  ~Adoption();
};

}  // namespace assay
