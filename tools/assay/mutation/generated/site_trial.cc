#include "tools/assay/mutation/generated/site_trial.h"

#include <utility>

namespace assay {
namespace {

using records::Outcome;

constexpr int kSettled = 3;

int Weight(Outcome outcome) {
  switch (outcome) {
    case Outcome::kNotReached:
      return 0;
    case Outcome::kSurvived:
      return 1;
    case Outcome::kNotMeasured:
      return 2;
    default:
      return kSettled;
  }
}

std::optional<Outcome> Weightier(std::optional<Outcome> a, std::optional<Outcome> b) {
  return !a || (b && Weight(*b) >= Weight(*a)) ? b : a;
}

// On a card, what was reached is read back only when the program ends well.
bool WasOn(const Trial& trial, const SwitchedBuild& build, Slot slot, bool on_card) {
  const MutantSwitchFile file = MutantSwitchFile::Parse(trial.last.shared_file, build.slots);
  if (!on_card) {
    return file.Hits(slot) > 0;
  }
  return IsCaught(trial.outcome) ? file.armed() : file.read_back();
}

SwitchedBuild With(SwitchedBuild build, Overlay files) {
  files.insert(build.overlay->begin(), build.overlay->end());
  build.overlay = std::make_shared<const Overlay>(std::move(files));
  return build;
}

}  // namespace

Trial MayRunAnotherCopy(const Gate& gate) {
  return {.reason = gate.name + " reached none of this code and was not observed, so it may run an installed copy"};
}

void SiteTrial::Add(const std::string& other_gate, const Trial& other) {
  const double seconds = trial.seconds + other.seconds;
  const double build_seconds = trial.build_seconds + other.build_seconds;
  const std::optional<Outcome> strict_outcome = Weightier(trial.strict_outcome, other.strict_outcome);
  if (other.outcome == Outcome::kSurvived) {
    passes.push_back(other);
  }
  if (Weight(other.outcome) >= Weight(trial.outcome)) {
    trial = other;
    gate = other_gate;
  }
  trial.seconds = seconds;
  trial.build_seconds = build_seconds;
  trial.strict_outcome = strict_outcome;
}

void SiteTrial::RetryStrictly(MutantTester& tester, Sandbox& sandbox) {
  for (const Trial& pass : std::exchange(passes, {})) {
    const bool is_caught = trial.strict_outcome && IsCaught(*trial.strict_outcome);
    if (trial.outcome == Outcome::kSurvived && !is_caught) {
      trial.strict_outcome = Weightier(trial.strict_outcome, tester.TestStrictly(sandbox, pass));
    }
  }
}

bool SiteTrial::settled() const { return Weight(trial.outcome) == kSettled; }

Trial SiteTester::Test(Sandbox& sandbox, RunRequest with, RunRequest without, const TestGroup& group) {
  with.filter.tests = without.filter.tests = group.tests;
  const double first_seconds = settings_.timeout_factor * group.seconds + 0.25;
  Trial trial = tester_.Test(sandbox, {std::move(with), std::move(without), first_seconds, rerun_whole_});
  const bool tests_never_started = trial.outcome == Outcome::kNotBuilt && trial.last.stage == RunResult::Stage::kRan;
  if (tests_never_started) {
    trial.outcome = Outcome::kNotMeasured;
  }
  return trial;
}

std::optional<SiteTrial> SiteTester::Switched(const Ground& ground, const Site& site, Slot slot, const fs::path& logs) {
  SiteTrial all;

  for (const Candidate& candidate : order_.For(ground.passing, site, slot)) {
    const Gate& gate = *candidate.coverage->gate;
    const bool on_card = site.device && candidate.coverage->on_cards();
    const fs::path folder = logs / gate.name;
    RunRequest with = ground.build.Request(gate, slot, on_card, folder);
    with.filter.end_at_failure = !rerun_whole_;
    Trial trial =
        Test(*ground.sandbox, std::move(with), ground.build.Request(gate, kAllOff, on_card, folder), *candidate.group);
    trial.build_seconds = 0;  // Any build was of all the switches.
    const bool caught = IsCaught(trial.outcome);
    order_.Note(candidate, site, caught);
    if (!caught && !candidate.whole()) {
      all.trial.seconds += trial.seconds;
      continue;
    }
    const bool is_a_verdict = caught || trial.outcome == Outcome::kSurvived;
    if (is_a_verdict && !WasOn(trial, ground.build, slot, on_card)) {
      return std::nullopt;
    }
    all.Add(gate.name, trial);
    if (caught) {
      return all;
    }
  }
  for (const BaselineCoverage& coverage : ground.passing) {
    if (all.trial.outcome == Outcome::kNotReached && !coverage.is_observed &&
        coverage.whole.reached.SitesReached() == 0) {
      all.Add(coverage.gate->name, MayRunAnotherCopy(*coverage.gate));
    }
  }
  // Where a constant is optional, the switch has made the compiler leave it to run time, perhaps before main.
  return site.in_constexpr ? std::nullopt : std::optional(all);
}

SiteTrial SiteTester::Rebuilt(const Ground& ground, const std::vector<const BaselineCoverage*>& gates,
                              const Overlay& edited, const Overlay& original, const fs::path& logs) {
  const SwitchedBuild with = With(ground.build, edited);
  const SwitchedBuild without = With(ground.build, original);
  SiteTrial all;
  all.trial.reason = "it is an input of no gate";
  for (const BaselineCoverage* coverage : gates) {
    const Gate& gate = *coverage->gate;
    const fs::path folder = logs / gate.name;
    all.Add(gate.name, Test(*ground.sandbox, with.Request(gate, kAllOff, false, folder),
                            without.Request(gate, kAllOff, false, folder), coverage->whole));
    if (all.settled()) {
      break;
    }
  }
  return all;
}

}  // namespace assay
