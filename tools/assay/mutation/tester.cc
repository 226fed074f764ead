#include "tools/assay/mutation/tester.h"

#include <algorithm>
#include <csignal>

#include "tools/assay/base/regex.h"
#include "tools/assay/process/interrupt.h"
#include "tools/assay/runners/runner.h"

namespace assay {
namespace {

using records::Outcome;
using Stage = RunResult::Stage;

constexpr const char* kWholeGate = "";  // Among the names of tests.

Limits LimitsFrom(const MutantSettings& settings, const RunResult& baseline) {
  constexpr std::int64_t kGiB = std::int64_t{1} << 30;
  const Finished& run = baseline.finished.value();
  return {.seconds = std::max(settings.min_timeout_s, settings.timeout_factor * run.seconds),
          .memory_bytes = settings.memory > 0 ? settings.memory : std::max(4 * run.peak_bytes, run.peak_bytes + kGiB),
          .processes = std::max<std::int64_t>(256, 8 * run.peak_processes),
          .output_bytes = std::max(kGiB / 4, 8 * baseline.log_bytes)};
}

Limits Looser(const Limits& a, const Limits& b) {
  return {std::max(a.seconds, b.seconds), std::max(a.memory_bytes, b.memory_bytes), std::max(a.processes, b.processes),
          std::max(a.output_bytes, b.output_bytes)};
}

// A run of some tests alone is seldom a pass: it has fewer than `min_tests`, or a program that it starts has none.
bool Passes(const RunResult& run, const Strings& tests) {
  if (tests.empty()) {
    return run.passed();
  }
  return run.stage == Stage::kRan && run.judgement.verdict != Verdict::kFail &&
         std::ranges::includes(run.judgement.NamesAndParentsOf(TestOutcome::kPassed), tests);
}

Strings FailedIn(const RunResult& run) { return run.judgement.NamesOf(TestOutcome::kFailed); }

Strings FailedInBoth(const RunResult& a, const RunResult& b) {
  Strings both;
  std::ranges::set_intersection(FailedIn(a), FailedIn(b), std::back_inserter(both));
  return both;
}

// Whether a run may have failed for want of something that other runs held. Mutants can take more than the gate does.
bool MayHaveRunShort(const RunResult& run) {
  Regex shortage(R"((?i)out.?of.?memory|alloc\w*.?fail|MemoryAllocation|MemoryError|bad_alloc|cannot allocate)"
                 R"(|already in use|resource busy|unavailable|no space left|timed.?out|timeout >|\bKilled\b)");
  constexpr std::int64_t kLongestLog = 16 * kMiB;
  const auto says_so = [&](const TestResult& test) { return shortage.Search(test.reason); };
  const bool was_killed = run.finished.value().ending.code == 128 + SIGKILL;
  return was_killed || std::ranges::any_of(run.judgement.tests, says_so) || run.log_bytes > kLongestLog ||
         shortage.Search(ReadIfPresent(run.log));
}

}  // namespace

bool IsCaught(Outcome outcome) { return outcome == Outcome::kKilled || outcome == Outcome::kTimeout; }

Outcome OutcomeOf(const Gate& gate, const RunResult& run) {
  if (run.stage == Stage::kBuildFailed) {
    return Outcome::kNotBuilt;
  }
  if (run.stage != Stage::kRan) {
    return Outcome::kNotMeasured;
  }
  const Ending::Kind ending = run.finished.value().ending.kind;
  if (ending == Ending::Kind::kInterrupted) {
    return Outcome::kNotMeasured;
  }
  if (ending == Ending::Kind::kOverLimit) {
    return Outcome::kTimeout;
  }
  const bool may_compile = run.command_compiles || gate.build.empty();
  if (run.judgement.never_ran || (may_compile && run.judgement.compile_error)) {
    return Outcome::kNotBuilt;
  }
  if (run.judgement.verdict == Verdict::kNotMeasured) {
    return Outcome::kNotMeasured;
  }
  return run.judgement.verdict == Verdict::kFail ? Outcome::kKilled : Outcome::kSurvived;
}

bool CanSelect(const Gate& gate, const Strings& tests) {
  Command command = gate.command;
  Env env;
  return SelectTests(gate.rules, {tests}, command, env);
}

// The runs of one experiment.
class MutantTester::Check {
 public:
  Check(MutantTester& tester, Sandbox& sandbox, const Experiment& experiment)
      : tester_(tester), sandbox_(sandbox), gate_(*experiment.with.gate), experiment_(experiment) {}

  Trial Decide() {
    trial_.experiment = experiment_;
    trial_.first = FirstRun();
    if (!IsCaught(Of(trial_.first))) {
      return Conclude(trial_.first);
    }
    limits_.seconds *= tester_.context_.host.Slowdown();
    if (const std::optional<RunResult> again = RepeatFailedTests()) {
      return Conclude(*again);
    }
    return RepeatEverything();
  }

 private:
  Outcome Of(const RunResult& run) const { return OutcomeOf(gate_, run); }

  // `name` is the folder of its logs, and is empty for the first run.
  RunResult Run(RunRequest request, const char* name) {
    request.logs /= name;
    request.alone = request.alone || tester_.MustRunAlone(gate_);
    request.card_sharers = tester_.SharesCards(gate_) ? tester_.workers_ : 1;
    if (request.limits.seconds == 0) {
      request.limits = limits_;
    }
    const RunResult run = sandbox_.Run(request);
    trial_.seconds += run.seconds();
    trial_.build_seconds += run.build_seconds;
    return run;
  }

  RunResult RunAlone(RunRequest request, const char* name) {
    request.alone = true;
    return Run(request, name);
  }

  bool MayHaveClashed(const RunResult& run) {
    return run.stage == Stage::kRan && tester_.several_workers_ && !tester_.MustRunAlone(gate_);
  }

  RunResult FirstRun() {
    RunRequest request = experiment_.with;
    request.limits = limits_;
    // A shared card slows every run, and the check of a timeout would hold up all the other workers.
    if (experiment_.first_seconds && !tester_.SharesCards(gate_)) {
      request.limits.seconds = std::min(limits_.seconds, *experiment_.first_seconds);
    }
    const RunResult run = Run(request, "");
    const bool never_started = Of(run) == Outcome::kNotBuilt;
    return never_started && MayHaveClashed(run) ? RunAlone(experiment_.with, "") : run;
  }

  // Nothing when this does not settle it. A test may need the others to run first, with the change or without.
  std::optional<RunResult> RepeatFailedTests() {
    const Strings failed = Selectors(FindRunner(gate_.rules.runner), trial_.first.judgement, TestOutcome::kFailed);
    if (experiment_.rerun_whole || !CanSelect(gate_, failed)) {
      return std::nullopt;
    }
    RunRequest without = experiment_.without;
    RunRequest with = experiment_.with;
    without.filter.tests = with.filter.tests = failed;
    if (!Passes(RunControl(without), failed)) {
      return std::nullopt;
    }
    if (const std::optional<RunResult> again = FailAgainBesideOthers(with); again && Repeats(*again)) {
      return again;
    }
    const RunResult again = RunAlone(with, "again");
    return Repeats(again) ? std::optional(again) : std::nullopt;
  }

  bool Repeats(const RunResult& again) const {
    return Of(again) == Of(trial_.first) && FailedInBoth(trial_.first, again) == FailedIn(trial_.first);
  }

  // Nothing when only a run alone can confirm the first failure.
  std::optional<RunResult> FailAgainBesideOthers(const RunRequest& with) {
    const auto is_own_failure = [&](const RunResult& run) {
      return Of(run) == Outcome::kKilled && !MayHaveRunShort(run);
    };
    if (!tester_.IsSteadyOnSharedCards(gate_) || !is_own_failure(trial_.first)) {
      return std::nullopt;
    }
    const RunResult again = Run(with, "again");
    return is_own_failure(again) ? std::optional(again) : std::nullopt;
  }

  RunResult RunUnchanged(const RunRequest& request) {
    const RunResult run = Run(request, "without");
    tester_.NoteRunWithoutChange(request, Passes(run, request.filter.tests));
    return run;
  }

  // A test that fails on what its last pass left, and then cleans up, would alternate just as the change does. So each
  // test must once pass twice in a row.
  RunResult RunControl(const RunRequest& request) {
    const Strings& tests = request.filter.tests;
    const RunResult run = RunUnchanged(request);
    if (!Passes(run, tests) || tester_.PassesTwice(gate_, tests)) {
      return run;
    }
    const RunResult second = RunUnchanged(request);
    if (Passes(second, tests)) {
      tester_.NotePassesTwice(gate_, tests);
    }
    return second;
  }

  // If it takes more than one try, the runs with the change get the same help.
  RunResult RunWithoutTheChange(RunRequest& with) {
    RunRequest request = experiment_.without;
    RunResult run = RunControl(request);
    passed_at_once_ = Passes(run, request.filter.tests);
    request.alone = true;
    if (!passed_at_once_ && MayHaveClashed(run)) {
      run = RunControl(request);
    }
    if (Passes(run, request.filter.tests) || !run.may_be_stale) {
      return run;
    }
    request.clean_build = with.clean_build = true;
    return RunControl(request);
  }

  bool FailAlike(const RunResult& a, const RunResult& b) const {
    const bool name_no_test = a.judgement.failed == 0 && b.judgement.failed == 0;
    return Of(a) == Of(b) && (name_no_test || !FailedInBoth(a, b).empty());
  }

  Trial RepeatEverything() {
    RunRequest with = experiment_.with;
    const RunResult control = RunWithoutTheChange(with);
    if (!Passes(control, experiment_.without.filter.tests)) {
      const char* what = control.judgement.verdict == Verdict::kFail ? "no longer passes" : "was not measured";
      return GiveUp(control, fmt::format("{} {} without a mutant: {}", gate_.name, what, control.judgement.reason));
    }
    if (const std::optional<RunResult> again = FailAgainBesideOthers(with); again && FailAlike(trial_.first, *again)) {
      return Conclude(*again, FailedInBoth(trial_.first, *again));
    }
    const RunResult again = RunAlone(with, "again");
    if (passed_at_once_ && FailAlike(trial_.first, again)) {
      return Conclude(again, FailedInBoth(trial_.first, again));
    }

    // The runs disagree, so the next one must side with the last.
    const RunResult third = RunAlone(with, "again");
    if (IsCaught(Of(again)) && IsCaught(Of(third))) {
      return FailAlike(again, third) ? Conclude(third, FailedInBoth(again, third)) : Conclude(third);
    }
    if (Of(again) != Of(third)) {
      return GiveUp(
          third, fmt::format("{} fails only at times with the change: {}", gate_.name, trial_.first.judgement.reason));
    }
    if (Of(trial_.first) != Outcome::kTimeout) {
      tester_.Note(gate_, MayHaveRunShort(trial_.first) ? &Conduct::NoteClash : &Conduct::NoteVanishedFailure);
    }
    return Conclude(third);
  }

  Trial Conclude(const RunResult& run) { return Conclude(run, FailedIn(run)); }

  Trial Conclude(const RunResult& run, const Strings& failed) {
    trial_.last = run;
    trial_.outcome = Of(run);
    trial_.reason = run.judgement.reason;
    if (IsCaught(trial_.outcome)) {
      trial_.killed_by = failed;
    }
    if (trial_.outcome == Outcome::kNotBuilt && run.stage == Stage::kRan) {
      trial_.reason += ", with no test failed: it seems not to have compiled or started";
    }
    return trial_;
  }

  Trial GiveUp(const RunResult& run, const std::string& why) {
    trial_.last = run;
    trial_.reason = why;
    return trial_;
  }

  MutantTester& tester_;
  Sandbox& sandbox_;
  const Gate& gate_;
  const Experiment& experiment_;
  Limits limits_ = tester_.LimitsOf(gate_, experiment_.with.strict);
  bool passed_at_once_ = true;  // The whole gate, without the change.
  Trial trial_;
};

RunResult MutantTester::Baseline(Sandbox& sandbox, RunRequest request) {
  const Gate& gate = *request.gate;
  context_.activity("baseline of " + gate.name);
  request.limits = {.seconds = gate.timeout_s, .watch_memory = true};
  request.alone = MustRunAlone(gate);
  request.card_sharers = SharesCards(gate) ? workers_ : 1;
  RunResult run = sandbox.Run(request);
  NoteRunWithoutChange(request, run.passed());
  const bool may_have_clashed =
      several_workers_ && !request.alone && run.stage == Stage::kRan && run.judgement.verdict == Verdict::kFail;
  if (may_have_clashed) {
    request.alone = true;
    run = sandbox.Run(request);
    if (run.passed()) {
      Note(gate, &Conduct::NoteClash);
    }
  }
  if (run.passed()) {
    const std::scoped_lock lock(mutex_);
    Limits& limits = limits_[{&gate, request.strict}];
    limits = Looser(limits, LimitsFrom(context_.config.mutants, run));
    if (run.card_use.launches >= 0) {
      watched_.insert(&gate);
    }
  }
  return run;
}

Limits MutantTester::LimitsOf(const Gate& gate, bool strict) {
  const std::scoped_lock lock(mutex_);
  return limits_.at({&gate, strict});
}

Trial MutantTester::Test(Sandbox& sandbox, const Experiment& experiment) {
  return Check(*this, sandbox, experiment).Decide();
}

std::optional<Outcome> MutantTester::TestStrictly(Sandbox& sandbox, const Trial& survivor) {
  const CardUse& use = survivor.last.card_use;
  if (survivor.outcome != Outcome::kSurvived || use.launches < 0 || use.strict_seed) {
    return std::nullopt;
  }
  Experiment strict = survivor.experiment;
  strict.first_seconds.reset();
  for (RunRequest* request : {&strict.with, &strict.without}) {
    request->strict = true;
    request->logs /= "strict";
  }
  return PassesStrictly(sandbox, strict.without) ? Test(sandbox, strict).outcome : Outcome::kNotMeasured;
}

bool MutantTester::PassesStrictly(Sandbox& sandbox, RunRequest request) {
  const Gate& gate = *request.gate;
  const std::scoped_lock lock(strict_mutex_);
  if (!passes_strictly_.contains(&gate)) {
    request.filter.tests.clear();
    const RunResult run = Baseline(sandbox, request);
    passes_strictly_[&gate] = run.passed();
    if (!run.passed()) {
      context_.remark(
          fmt::format("survivors of {0} are not tried strictly, since `assay run --strict {0}` does not pass: {1}",
                      gate.name, run.judgement.reason));
    }
  }
  return passes_strictly_[&gate];
}

bool MutantTester::SharesCards(const Gate& gate) {
  const std::scoped_lock lock(mutex_);
  return several_workers_ && watched_.contains(&gate) && !gate.needs.exclusive && !conduct_[&gate].clashes();
}

bool MutantTester::IsSteadyOnSharedCards(const Gate& gate) {
  const bool shares = SharesCards(gate);
  const std::scoped_lock lock(mutex_);
  return shares && conduct_[&gate].IsSteady();
}

// A strict run may fail for reasons of its own, which PassesStrictly deals with.
void MutantTester::NoteRunWithoutChange(const RunRequest& request, bool passed) {
  const Gate& gate = *request.gate;
  const bool was_beside_others = !request.alone && (gate.needs.gpus == 0 || SharesCards(gate));
  if (passed && was_beside_others) {
    Note(gate, &Conduct::NotePassBesideOthers);
  } else if (!passed && !request.strict) {
    Note(gate, &Conduct::NoteFailure);
  }
}

// The user is told of whatever makes the rest of the campaign slower.
void MutantTester::Note(const Gate& gate, void (Conduct::*event)()) {
  const bool shared_cards = SharesCards(gate);
  const std::scoped_lock lock(mutex_);
  Conduct& conduct = conduct_[&gate];
  const Conduct before = conduct;
  (conduct.*event)();
  if (several_workers_ && conduct.clashes() && !before.clashes()) {
    context_.remark(gate.name + " will run alone from now on, since it failed beside other runs and passed alone");
  } else if (shared_cards && conduct.has_failed() && !before.has_failed() && !Interrupted()) {
    context_.remark(gate.name + " has failed without a change, so each of its kills will be repeated alone");
  }
}

bool MutantTester::MustRunAlone(const Gate& gate) {
  const std::scoped_lock lock(mutex_);
  return conduct_[&gate].clashes();
}

bool MutantTester::PassesTwice(const Gate& gate, const Strings& tests) {
  const std::scoped_lock lock(mutex_);
  const NameSet& known = pass_twice_[&gate];
  return known.contains(kWholeGate) || (!tests.empty() && std::ranges::includes(known, tests));
}

void MutantTester::NotePassesTwice(const Gate& gate, const Strings& tests) {
  const std::scoped_lock lock(mutex_);
  pass_twice_[&gate].insert(tests.begin(), tests.end());
  if (tests.empty()) {
    pass_twice_[&gate].insert(kWholeGate);
  }
}

}  // namespace assay
