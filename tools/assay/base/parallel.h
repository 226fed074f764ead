// Work spread over threads.
#pragma once

#include <cstddef>
#include <functional>

namespace assay {

// The processors that this process may use.
int Processors();

// Calls `work` for each index below `count`, in order, on up to `workers` threads. After an exception no more work
// starts, and the first exception is thrown again when all threads have ended.
void ParallelFor(std::size_t count, int workers, const std::function<void(std::size_t index, int worker)>& work);

}  // namespace assay
