#include "tools/assay/bisect/subject.h"

#include <utility>

#include "tools/assay/mutation/tester.h"
#include "tools/assay/runners/runner.h"
#include "tools/assay/runners/test_patterns.h"

namespace assay::bisect {
namespace {

using Kind = Reading::Kind;

Strings SelectorsOfAll(const Gate& gate, const Judgement& judgement) {
  NameSet all;
  for (const TestOutcome outcome : {TestOutcome::kPassed, TestOutcome::kFailed, TestOutcome::kSkipped}) {
    const Strings selectors = Selectors(FindRunner(gate.rules.runner), judgement, outcome);
    all.insert(selectors.begin(), selectors.end());
  }
  return {all.begin(), all.end()};
}

}  // namespace

Subject::Subject(const Gate& gate, std::string test) : gate_(gate), test_(std::move(test)) {
  if (!test_.empty() && CanSelect(gate, {DottedName(test_)})) {
    filter_.tests = {DottedName(test_)};
  }
}

Judgement Subject::PartOf(const RunResult& run) const {
  const TestPatterns name({test_});
  const auto is_named = [&](const std::string& text) { return !text.empty() && !name.Naming(text).empty(); };
  Judgement part;
  for (const TestResult& test : run.judgement.tests) {
    if (is_named(test.test) || is_named(test.parent) || is_named(FullName(test))) {
      part.tests.push_back(test);
    }
  }
  return part;
}

bool Subject::Omits(const RunResult& run) const {
  return !test_.empty() && run.stage == RunResult::Stage::kRan && PartOf(run).tests.empty();
}

RunResult Subject::ChooseFilter(const std::function<RunResult(const TestFilter&)>& run, bool must_fail) {
  RunResult alone = run(filter_);
  const Kind kind = Judge(alone).kind;
  const bool will_do = kind == Kind::kFailed || (kind == Kind::kPassed && !must_fail);
  if (test_.empty() || will_do || alone.stage != RunResult::Stage::kRan) {
    return alone;
  }
  RunResult whole = filter_.tests.empty() ? alone : run({});
  if (Omits(whole) && Omits(alone) && whole.passed()) {
    throw Refused("at the bad commit, " +
                  Printable(Unknown("test", test_, whole.judgement.NamesAndParentsOf(TestOutcome::kPassed))));
  }
  const Strings selectors = SelectorsOfAll(gate_, PartOf(whole));
  if (Omits(alone) && !selectors.empty() && selectors != filter_.tests && CanSelect(gate_, selectors)) {
    filter_.tests = selectors;
    alone = run(filter_);
  }
  const bool fails_only_with_others = Judge(whole).kind == Kind::kFailed && Judge(alone).kind != Kind::kFailed;
  if (fails_only_with_others || (Omits(alone) && !Omits(whole))) {
    filter_ = {};
    return whole;
  }
  return alone;
}

Look Subject::Judge(const RunResult& run) const {
  const records::Outcome outcome = OutcomeOf(gate_, run);
  const std::string& reason = run.judgement.reason;
  if (test_.empty() || run.stage != RunResult::Stage::kRan) {
    const Kind unless_failed = run.passed() ? Kind::kPassed : Kind::kUnmeasurable;
    return {IsCaught(outcome) ? Kind::kFailed : unless_failed, reason, run.log};
  }
  const Judgement part = PartOf(run);
  if (const Strings failed = part.NamesOf(TestOutcome::kFailed); !failed.empty()) {
    return {Kind::kFailed, Printable(Some(failed)), run.log};
  }
  if (const Strings skipped = part.NamesOf(TestOutcome::kSkipped); !skipped.empty()) {
    return {Kind::kUnmeasurable, "skipped: " + Printable(Some(skipped)), run.log};
  }
  if (part.tests.empty()) {
    return {Kind::kUnmeasurable, "the test did not run" + (reason.empty() ? "" : ": " + reason), run.log};
  }
  // A broken guard, a leak or a crash at exit fails the run and no test.
  const bool is_unexplained = run.judgement.verdict == Verdict::kFail && run.judgement.failed == 0;
  if (is_unexplained && part.tests.size() == run.judgement.tests.size()) {
    return {Kind::kFailed, reason, run.log};
  }
  if (is_unexplained) {
    return {Kind::kUnmeasurable, "the run failed, and this test may be the cause: " + reason, run.log};
  }
  return {Kind::kPassed, "", run.log};
}

double Subject::SecondsOf(const RunResult& run) const {
  if (test_.empty()) {
    return run.seconds();
  }
  double seconds = 0;
  for (const TestResult& test : PartOf(run).tests) {
    seconds += test.seconds;
  }
  return seconds;
}

}  // namespace assay::bisect
