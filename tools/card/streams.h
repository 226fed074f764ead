// What a strict run queues in a stream before the program's own work: a delay, and a kernel that dirties shared memory.
#pragma once

#include "tools/card/kernels.h"

namespace card {

// For work that is no kernel. `work` names it, as in "a copy".
void DisturbBefore(std::string_view work, Stream stream);
// The stream is not being captured.
void DisturbBeforeLaunch(const KernelHandle& handle, unsigned dynamic_shared_bytes, Stream stream);

}  // namespace card
