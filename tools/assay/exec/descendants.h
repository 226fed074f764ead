// The processes below this one, from /proc.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace assay {

struct Descendant {
  pid_t pid = 0;
  std::int64_t private_bytes = 0;  // Resident and not backed by a file, so a mapped model does not count.
  double processor_seconds = 0;    // Its own, and that of the children which it has waited for.
};

std::vector<Descendant> Descendants();

// Kills and reaps until no child is left. The caller is a subreaper, so orphans come to it.
void EndDescendants();

}  // namespace assay
