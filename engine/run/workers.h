// A fixed set of threads that share the items of one job at a time.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

namespace engine {

// The processors that this process may run on.
std::size_t AvailableThreads();

class Workers {
 public:
  // The calling thread counts as one.
  explicit Workers(std::size_t threads);
  ~Workers();

  // Calls `job` once for each item below `count`, and returns when all are done. Rethrows one of the jobs' exceptions.
  // One thread at a time may call it, and never from a job.
  void ForEach(std::size_t count, const std::function<void(std::size_t)>& job);

 private:
  void Stop();
  void Serve();
  void Drain();

  const std::function<void(std::size_t)>* job_ = nullptr;
  std::size_t count_ = 0;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<std::uint32_t> turn_ = 0;  // Odd while a job is open.
  std::atomic<std::uint32_t> helpers_ =
      0;  // A thread counts itself, and only then looks whether the job is still open.
  std::atomic<bool> failed_ = false, stopping_ = false;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;  // Last, so that they stop before the rest is destroyed.
};

}  // namespace engine
