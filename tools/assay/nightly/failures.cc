#include "tools/assay/nightly/failures.h"

#include <algorithm>
#include <iterator>
#include <span>

#include "tools/assay/nightly/record_file.h"
#include "tools/assay/nightly/test_streaks.h"

namespace assay {
namespace {

using records::FailingSince;
using IsNew = std::function<bool(const PastRun& first_failure)>;

// The runs from the latest pass or failure backwards.
std::span<const PastRun> FromLatestDecided(const std::vector<PastRun>& runs) {
  return {std::ranges::find_if(runs, [](const PastRun& run) { return run.verdict != Verdict::kNotMeasured; }),
          runs.end()};
}

// The timeline may no longer reach back to the failure.
std::vector<PastRun> BackFrom(const PastRun& failure, const std::vector<PastRun>& runs) {
  std::vector<PastRun> found = {failure};
  std::ranges::copy_if(runs, std::back_inserter(found),
                       [&](const PastRun& run) { return run.finished_us < failure.finished_us; });
  return found;
}

Streak StreakOfGate(std::span<const PastRun> runs) {
  Streak streak;
  for (const PastRun& run : runs) {
    if (run.verdict == Verdict::kNotMeasured) {
      streak.GoBackTo(run, Streak::Seen::kUnmeasured);
    } else {
      streak.GoBackTo(run, run.verdict == Verdict::kPass ? Streak::Seen::kPassed : Streak::Seen::kFailed);
    }
  }
  return streak;
}

// A job that is run again keeps its run's id, and what failed in its first attempt is still new.
bool IsOfLatestRun(const PastRun& failure, const PastRun& gates_latest, const records::MergedRun& lanes_latest) {
  const auto is_of = [&](const std::string& run) { return !run.empty() && run == failure.run; };
  const bool gate_ran_again = gates_latest.finished_us > failure.finished_us && !is_of(gates_latest.run);
  const bool lane_ran_again = lanes_latest.started_us > failure.finished_us && !is_of(lanes_latest.run);
  return !gate_ran_again && !lane_ran_again;
}

// `place` names the gate, the lane and the card.
GateFailure Explain(const FailingSince& place, std::span<const PastRun> runs, const IsNew& is_new) {
  const auto record_of = [&](const records::TestResult& test, const Streak& streak) {
    FailingSince record = place;
    record.test = test.test;
    record.parent = test.parent;
    record.reason = test.reason;
    record.is_new = is_new(streak.first_failure());
    streak.Describe(record);
    return record;
  };
  GateFailure failure{.gate = record_of({.reason = runs.front().reason}, StreakOfGate(runs))};
  for (const TestStreak& followed : FollowFailedTests(runs)) {
    failure.tests.push_back(record_of(followed.test, followed.streak));
  }
  std::ranges::stable_sort(failure.tests, std::greater(), &FailingSince::first_failed_us);
  failure.failed_tests = std::max<std::int64_t>(runs.front().failed, std::ssize(failure.tests));
  return failure;
}

void TellOfLaterPasses(const StrictFailure::Unanswered& strict, FailingSince& gate) {
  gate.later_passed_us = strict.latest_pass_us;
  gate.summary += fmt::format(" It has passed since on the same inputs, but not with --strict-seed {}.", strict.seed);
}

}  // namespace

Strings GateFailure::Lines() const {
  Strings lines = {records::Write(gate)};
  for (const FailingSince& test : tests) {
    lines.push_back(records::Write(test));
  }
  return lines;
}

void FailureFinder::Add(const std::string& lane, const std::string& run, const records::GateResult& result,
                        const std::optional<TestsPlace>& tests) {
  GateRuns& runs = gates_[{lane, result.gate}];
  const Model model(result.card, result.compute);
  const bool is_placed = model != Model() || Measured(result);
  (is_placed ? runs.by_model[model] : runs.unplaced).Add(PastRun::Of(run, result, tests), spool_);
  runs.strict_failures[model].Add(run, result, tests);
}

std::optional<StrictFailure::Unanswered> FailureFinder::GateRuns::UnansweredOn(const Model& model) const {
  const auto found = strict_failures.find(model);
  return found == strict_failures.end() ? std::nullopt : found->second.BehindPasses();
}

void FailureFinder::Add(const records::MergedRun& run) {
  records::MergedRun& latest = latest_runs_[run.lane];
  if (run.started_us > latest.started_us) {
    latest = run;
  }
}

void FailureFinder::FindIn(const std::string& lane, const std::string& gate, const GateRuns& all,
                           const HasLapsed& has_lapsed, const Visitor& visit) const {
  const auto latest =
      std::ranges::max_element(all.by_model, {}, [](const auto& one) { return one.second.latest_us(); });
  const Model latest_model = all.by_model.empty() ? Model() : latest->first;
  std::map<Model, std::vector<const Timeline*>> timelines = {{latest_model, {&all.unplaced}}};
  for (const auto& [model, timeline] : all.by_model) {
    timelines[model].push_back(&timeline);
  }
  const auto merged = latest_runs_.find(lane);
  const records::MergedRun lanes_latest = merged == latest_runs_.end() ? records::MergedRun() : merged->second;

  for (const auto& [model, parts] : timelines) {
    const std::vector<PastRun> runs = Timeline::Merge(parts, spool_);
    const std::span<const PastRun> latest_first = FromLatestDecided(runs);
    const bool passed_last = !latest_first.empty() && latest_first.front().verdict == Verdict::kPass;
    const auto strict = passed_last ? all.UnansweredOn(model) : std::nullopt;
    const std::vector<PastRun> from_strict = strict ? BackFrom(strict->failure, runs) : std::vector<PastRun>();
    const std::span<const PastRun> decided = strict ? from_strict : latest_first;
    const bool is_failing = !decided.empty() && decided.front().verdict == Verdict::kFail;
    const bool was_left = model != latest_model;
    if (!is_failing || (was_left && has_lapsed(lane, gate, decided.front()))) {
      continue;
    }
    const auto is_new = [&](const PastRun& first) { return IsOfLatestRun(first, runs.front(), lanes_latest); };
    GateFailure failure =
        Explain({.gate = gate, .lane = lane, .card = model.first, .compute = model.second}, decided, is_new);
    if (strict) {
      TellOfLaterPasses(*strict, failure.gate);
    }
    visit(failure);
  }
}

void FailureFinder::ForEach(const HasLapsed& has_lapsed, const Visitor& visit) const {
  for (const auto& [lane_and_gate, runs] : gates_) {
    FindIn(lane_and_gate.first, lane_and_gate.second, runs, has_lapsed, visit);
  }
}

}  // namespace assay
