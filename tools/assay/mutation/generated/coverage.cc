#include "tools/assay/mutation/generated/coverage.h"

#include "tools/assay/runners/runner.h"

namespace assay {
namespace {

constexpr std::size_t kMostGroups = 64;
constexpr std::int64_t kFewestSitesForGroups = 4;
constexpr double kCardStartSeconds = 0.5;

// As many groups as keep the cost of starting them below that of the tests themselves.
std::vector<Strings> Divide(const Strings& tests, double seconds, double start_seconds) {
  const std::size_t count = std::min({tests.size(), kMostGroups, static_cast<std::size_t>(seconds / start_seconds)});
  if (count < 2) {
    return {};
  }
  std::vector<Strings> groups(count);
  for (std::size_t i = 0; i < tests.size(); ++i) {
    groups[i * count / tests.size()].push_back(tests[i]);
  }
  return groups;
}

RunRequest CountingRequest(const Sandbox& sandbox, const SwitchedBuild& build, const BaselineCoverage& coverage) {
  const Slot chosen = build.slots == kFirstSlot ? kAllOff : kCountAll;
  return build.Request(*coverage.gate, chosen, build.device && coverage.on_cards(),
                       sandbox.LogFolder() / "baseline" / coverage.gate->name);
}

}  // namespace

RunRequest SwitchedBuild::Request(const Gate& gate, Slot chosen, bool arm, fs::path logs) const {
  return {.gate = &gate,
          .overlay = overlay,
          .filter = {.stop_at_failure = true},
          .logs = std::move(logs),
          .shared_file = MutantSwitchFile::Blank(slots, chosen, arm).Shared()};
}

BaselineCoverage MeasureCoverage(MutantTester& tester, Sandbox& sandbox, const SwitchedBuild& build, const Gate& gate) {
  BaselineCoverage coverage{&gate};
  const RunResult run = tester.Baseline(sandbox, CountingRequest(sandbox, build, coverage));
  coverage.log = run.log;
  coverage.is_observed = run.used.unobserved.empty();
  if (run.passed()) {
    coverage.passed_tests = Selectors(FindRunner(gate.rules.runner), run.judgement, TestOutcome::kPassed);
    coverage.whole = {{}, run.seconds(), MutantSwitchFile::Parse(run.shared_file, build.slots)};
  } else {
    coverage.problem = run.judgement.reason;
  }
  return coverage;
}

void MeasureGroups(MutantTester& tester, Sandbox& sandbox, const SwitchedBuild& build, BaselineCoverage& coverage) {
  const Gate& gate = *coverage.gate;
  const Strings no_test = {"no test"};
  const bool possible = FindRunner(gate.rules.runner).isolates_tests && CanSelect(gate, no_test);
  if (!possible || coverage.whole.reached.SitesReached() < kFewestSitesForGroups) {
    return;
  }

  RunRequest request = CountingRequest(sandbox, build, coverage);
  request.logs /= "group";
  request.limits = tester.LimitsOf(gate);
  const auto run = [&](const Strings& tests) {
    request.filter.tests = tests;
    return sandbox.Run(request);
  };
  const double start_seconds = coverage.on_cards() ? kCardStartSeconds : run(no_test).seconds() + 0.005;
  for (const Strings& tests : Divide(coverage.passed_tests, coverage.whole.seconds, start_seconds)) {
    const RunResult group = run(tests);
    const Judgement& judgement = group.judgement;
    const bool passed =
        group.stage == RunResult::Stage::kRan && judgement.verdict != Verdict::kFail && judgement.passed > 0;
    const Strings ran = Selectors(FindRunner(gate.rules.runner), judgement, TestOutcome::kPassed);
    const bool narrowed = ran.size() < coverage.passed_tests.size();
    if (passed && narrowed) {
      coverage.groups.push_back({ran, group.seconds(), MutantSwitchFile::Parse(group.shared_file, build.slots)});
    }
  }
}

}  // namespace assay
