#include "engine/run/workers.h"

#include <sched.h>

#include <utility>

namespace engine {

std::size_t AvailableThreads() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

Workers::Workers(std::size_t threads) {
  for (std::size_t i = 1; i < threads; ++i) threads_.emplace_back([this](const std::stop_token& stop) { Serve(stop); });
}

void Workers::Serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [this] { return job_ != nullptr && next_ < count_; })) {
    ++helpers_;
    lock.unlock();
    Drain();
    lock.lock();
    if (--helpers_ == 0) idle_.notify_one();
  }
}

void Workers::Drain() {
  try {
    for (std::size_t item = next_++; item < count_; item = next_++) (*job_)(item);
  } catch (...) {
    next_ = count_;
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
  }
}

void Workers::ForEach(std::size_t count, const std::function<void(std::size_t)>& job) {
  std::unique_lock lock(mutex_);
  job_ = &job;
  count_ = count;
  next_ = 0;
  lock.unlock();
  if (count > 1) posted_.notify_all();
  Drain();
  lock.lock();
  idle_.wait(lock, [this] { return helpers_ == 0; });
  job_ = nullptr;
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace engine
