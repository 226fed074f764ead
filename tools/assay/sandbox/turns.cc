#include "tools/assay/sandbox/turns.h"

namespace assay {
namespace {

// With more, each run that waits would leave its worker idle for longer. With fewer, the host would empty more often.
constexpr int kRunningForEachWaiting = 2;

}  // namespace

// Counts one run for as long as it lives. It is made under the lock.
class RunTurns::Turn {
 public:
  Turn(RunTurns& turns, std::unique_lock<std::mutex>& lock) : turns_(turns) {
    ++turns_.running_;
    lock.unlock();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    const std::scoped_lock lock(turns_.mutex_);
    --turns_.running_;
    turns_.closed_ = turns_.closed_ && turns_.waiting_ > 0;
    turns_.CloseIfEnoughWait();
    turns_.changed_.notify_all();
  }

 private:
  RunTurns& turns_;
};

void RunTurns::Beside(const std::function<void()>& run) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !closed_; });
  const Turn turn(*this, lock);
  run();
}

void RunTurns::Alone(const std::function<void()>& run) {
  std::unique_lock lock(mutex_);
  ++waiting_;
  CloseIfEnoughWait();
  changed_.wait(lock, [&] { return running_ == 0; });
  --waiting_;
  const Turn turn(*this, lock);
  run();
}

int RunTurns::WaitingToBeAlone() const {
  const std::scoped_lock lock(mutex_);
  return waiting_;
}

// This always holds when a run waits and none is running, so the host is closed during every run that is alone.
void RunTurns::CloseIfEnoughWait() {
  if (waiting_ > 0 && running_ <= kRunningForEachWaiting * waiting_) {
    closed_ = true;
  }
}

}  // namespace assay
