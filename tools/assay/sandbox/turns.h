// The turns that the runs of one host take: most go on beside each other, and some need the host to themselves.
//
// Before a run can be alone, all the others must end, and most workers stand idle until the longest has. So runs that
// want to be alone gather while the others go on, and then have their turns one after another.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

namespace assay {

class RunTurns {
 public:
  void Beside(const std::function<void()>& run);
  // Its wait ends at the latest when the other workers have no more runs.
  void Alone(const std::function<void()>& run);

  int WaitingToBeAlone() const;

 private:
  class Turn;

  void CloseIfEnoughWait();

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  int running_ = 0;
  int waiting_ = 0;      // To be alone.
  bool closed_ = false;  // No run may start beside others.
};

}  // namespace assay
