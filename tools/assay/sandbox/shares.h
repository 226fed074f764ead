// Which of a host's machines gets which gates.
#pragma once

#include "tools/assay/sandbox/sandbox.h"

namespace assay {

struct Share {
  Host* machine = nullptr;
  Gates gates;
};

// In the order of each machine's first gate. With `on_each_card`, a gate is in the share of each of its machines.
std::vector<Share> ShareOut(Host& host, const Gates& gates, bool on_each_card);

}  // namespace assay
