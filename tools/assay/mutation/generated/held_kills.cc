#include "tools/assay/mutation/generated/held_kills.h"

#include <utility>

namespace assay {

using records::Outcome;

void HeldKills::Take(const Site& site, const std::function<std::optional<Discovery>()>& hunt) {
  const Clock::time_point start = Clock::now();
  std::optional<Discovery> finding = hunt();
  if (!finding) {
    return;
  }
  if (Caught(finding->trial)) {
    const fs::path log = folder_ / (site.mutant + ".log");
    fs::create_directories(folder_);
    fs::rename(std::exchange(finding->trial.log, log), log);
    const std::scoped_lock lock(mutex_);
    kills_.push_back({&site, *finding, Clock::now()});
    return;
  }
  if (finding->trial.outcome == Outcome::kSurvived) {
    for (const Kill& kill : Free(finding->gate, start)) {
      report_(*kill.site, kill.finding);
    }
  }
  report_(site, *finding);
}

void HeldKills::Settle(double seconds, const Control& control) {
  while (const std::optional<std::string> gate = GateThatWaited(seconds)) {
    std::vector<Kill> kills = Free(*gate, Clock::now());
    if (kills.empty()) {
      continue;  // Another worker has them.
    }
    const Trial trial = control(*gate);
    const fs::path log = folder_ / (*gate + ".control.log");
    if (trial.outcome != Outcome::kSurvived) {
      fs::rename(trial.log, log);
    }
    for (Kill& kill : kills) {
      if (trial.outcome != Outcome::kSurvived) {
        kill.finding.trial.outcome = Outcome::kNotMeasured;
        kill.finding.trial.reason =
            fmt::format("{} no longer passes without a mutant: {}; see {}", *gate, trial.reason, log.string());
      }
      report_(*kill.site, kill.finding);
    }
  }
}

std::vector<HeldKills::Kill> HeldKills::Free(const std::string& gate, Clock::time_point until) {
  const std::scoped_lock lock(mutex_);
  std::vector<Kill> free;
  std::erase_if(kills_, [&](const Kill& kill) {
    return kill.finding.gate == gate && kill.time <= until && (free.push_back(kill), true);
  });
  return free;
}

std::optional<std::string> HeldKills::GateThatWaited(double seconds) {
  const std::scoped_lock lock(mutex_);
  if (kills_.empty() || Clock::now() - kills_.front().time < std::chrono::duration<double>(seconds)) {
    return std::nullopt;
  }
  return kills_.front().finding.gate;
}

}  // namespace assay
