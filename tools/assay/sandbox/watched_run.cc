#include "tools/assay/sandbox/watched_run.h"

#include <algorithm>
#include <functional>

#include "tools/assay/process/interrupt.h"
#include "tools/assay/runners/runner.h"
#include "tools/assay/watch/card_library.h"
#include "tools/assay/watch/strict_cause.h"

namespace assay {
namespace {

constexpr double kSecondsToFindACause = 180;

StrictCause RerunForCause(const RunRequest& request, const Watching& watching, const Execution& execute,
                          const RunResult& failure) {
  Gate gate = *request.gate;
  gate.observe = false;  // These runs read nothing that the first did not.
  RunRequest again{.gate = &gate, .limits = request.limits, .logs = request.logs / "cause"};
  const Strings failed_tests = Selectors(FindRunner(gate.rules.runner), failure.judgement, TestOutcome::kFailed);
  double seconds_left = kSecondsToFindACause;
  const auto run = [&](const Strings& tests, const std::optional<Strictness>& strict) -> std::optional<StrictTrial> {
    if (seconds_left <= 0 || Interrupted()) {
      return std::nullopt;
    }
    again.filter.tests = tests;
    again.limits.seconds = seconds_left;
    RunResult result;
    CardJournal journal;
    try {
      journal = execute(again, {watching.libraries, strict}, result);
    } catch (const NotMeasured&) {  // The card may be taken by now. The failure stands all the same.
      return std::nullopt;
    }
    seconds_left -= result.seconds();
    if (seconds_left <= 0 || Interrupted()) {
      return std::nullopt;
    }
    return StrictTrial{result.judgement.verdict == Verdict::kFail, std::move(journal)};
  };
  const RunStrictTrial run_all = std::bind_front(run, failed_tests);
  StrictCause cause = FindStrictCause(watching.strict.value(), std::bind_front(run, First(failed_tests, 1)),
                                      failed_tests.size() > 1 ? run_all : nullptr);
  fs::remove_all(again.logs);
  return cause;
}

// A broken guard has already said what it is.
void ExplainStrictFailure(const RunRequest& request, const Watching& watching, const Execution& execute,
                          const CardJournal& journal, RunResult& result) {
  Judgement& judgement = result.judgement;
  const bool was_too_slow = result.seconds() >= request.limits.seconds;
  if (request.explain_strict && journal.used_card() && journal.defects.empty() && !was_too_slow) {
    const StrictCause cause = RerunForCause(request, watching, execute, result);
    judgement.reason += "; " + Printable(cause.text);
    judgement.verdict = cause.is_the_programs ? Verdict::kFail : Verdict::kNotMeasured;
  }
  judgement.reason += fmt::format("; --strict-seed {} repeats this run", watching.strict.value().seed);
}

std::string WhatWasNotWatched(const RunResult& result, const Watching& watching) {
  const std::shared_ptr<Observation>& observed = result.finished.value().observed;
  const Strings programs = observed != nullptr ? UnwatchedPrograms(*observed, watching.libraries) : Strings();
  return programs.empty() ? "" : Some(programs) + " loaded the driver without assay's library";
}

}  // namespace

void ExecuteWatched(const RunRequest& request, const WatchPlan& run, const Execution& execute, RunResult& result) {
  const Gate& gate = *request.gate;
  CardJournal journal = execute(request, run.watching, result);
  if (!IsWatched(gate)) {
    result.card_use.unwatched = gate.needs.gpus > 0 ? "the gate has `watch = false`" : "";
    return;
  }
  const std::string unwatched = WhatWasNotWatched(result, run.watching);
  if (run.watching.strict && !unwatched.empty()) {
    journal.not_strict.insert(unwatched);
  }
  const TreeKernels tree = journal.used_card() ? run.tree_kernels(result) : TreeKernels();
  DescribeCardUse(gate, journal, tree, result);
  const bool had_passed = result.passed();
  if (run.must_use_card) {
    RequireCardUse(gate, journal, tree, result);
  }
  if (!unwatched.empty() && had_passed && !result.passed()) {
    result.judgement.reason += "; " + Printable(unwatched);
  }
  if (!run.watching.strict) {
    return;
  }
  result.card_use.strict_seed = run.watching.strict->seed;
  if (result.judgement.verdict == Verdict::kFail) {
    ExplainStrictFailure(request, run.watching, execute, journal, result);
  }
}

}  // namespace assay
