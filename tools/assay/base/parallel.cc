#include "tools/assay/base/parallel.h"

#include <sched.h>

#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace assay {

int Processors() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof(set), &set) == 0 ? CPU_COUNT(&set) : 1;
}

void ParallelFor(std::size_t count, int workers, const std::function<void(std::size_t, int)>& work) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr error;
  const auto loop = [&](int worker) {
    try {
      for (std::size_t index = 0; !failed && (index = next++) < count;) {
        work(index, worker);
      }
    } catch (...) {
      if (!failed.exchange(true)) {
        error = std::current_exception();
      }
    }
  };
  {
    std::vector<std::jthread> threads;
    for (int worker = 1; worker < workers && static_cast<std::size_t>(worker) < count; ++worker) {
      threads.emplace_back(loop, worker);
    }
    loop(0);
  }
  if (error) {
    std::rethrow_exception(error);
  }
}

}  // namespace assay
