// A kill waits until its gate has passed again. A gate that has stopped passing, through what a mutant left outside the
// copy or a service that went away, would otherwise kill every mutant from then on.
#pragma once

#include <chrono>

#include "tools/assay/mutation/generated/hunt.h"

namespace assay {

class HeldKills {
 public:
  using Report = std::function<void(const Site&, const Discovery&)>;
  using Control = std::function<Trial(const std::string& gate)>;  // Runs the whole gate without a mutant.

  // Logs wait in `folder`. Any worker may call the methods.
  HeldKills(fs::path folder, Report report) : folder_(std::move(folder)), report_(std::move(report)) {}

  // Holds a kill, and reports the rest. A survivor frees its gate's kills from before the time that `hunt` began.
  void Take(const Site& site, const std::function<std::optional<Discovery>()>& hunt);

  // Settles the kills of each gate that has had one waiting for `seconds`.
  void Settle(double seconds, const Control& control);

 private:
  using Clock = std::chrono::steady_clock;
  struct Kill {
    const Site* site;
    Discovery finding;
    Clock::time_point time;
  };

  std::vector<Kill> Free(const std::string& gate, Clock::time_point until);
  std::optional<std::string> GateThatWaited(double seconds);

  const fs::path folder_;
  const Report report_;
  std::mutex mutex_;
  std::vector<Kill> kills_;  // The oldest first.
};

}  // namespace assay
