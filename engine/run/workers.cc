#include "engine/run/workers.h"

#include <sched.h>

#include <chrono>
#include <utility>

namespace engine {
namespace {

// Waking a thread can take longer than its share of one token's layer, so it stays awake from one job to the next.
constexpr std::chrono::microseconds kWatchful{300};

std::uint32_t AwaitChange(const std::atomic<std::uint32_t>& value, std::uint32_t old) {
  const auto until = std::chrono::steady_clock::now() + kWatchful;
  while (value == old && std::chrono::steady_clock::now() < until) std::this_thread::yield();
  value.wait(old);
  return value;
}

}  // namespace

std::size_t AvailableThreads() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

Workers::Workers(std::size_t threads) {
  try {
    for (std::size_t i = 1; i < threads; ++i) threads_.emplace_back([this] { Serve(); });
  } catch (...) {
    Stop();
    throw;
  }
}

Workers::~Workers() { Stop(); }

void Workers::Stop() {
  stopping_ = true;
  turn_ += 2;
  turn_.notify_all();
}

void Workers::Serve() {
  for (std::uint32_t turn = 0; !stopping_;) {
    turn = AwaitChange(turn_, turn);
    if (turn % 2 == 0) continue;
    ++helpers_;
    if (turn_ == turn) Drain();
    if (--helpers_ == 0) helpers_.notify_all();
  }
}

void Workers::Drain() {
  try {
    for (std::size_t item = next_++; item < count_; item = next_++) (*job_)(item);
  } catch (...) {
    next_ = count_;
    if (!failed_.exchange(true)) failure_ = std::current_exception();
  }
}

void Workers::ForEach(std::size_t count, const std::function<void(std::size_t)>& job) {
  job_ = &job;
  count_ = count;
  next_ = 0;
  ++turn_;
  if (count > 1) turn_.notify_all();
  Drain();
  ++turn_;
  for (std::uint32_t left = helpers_; left != 0;) left = AwaitChange(helpers_, left);
  if (failed_.exchange(false)) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace engine
