#include "tools/assay/runners/runner.h"

#include <algorithm>

#include "tools/assay/base/glob.h"
#include "tools/assay/runners/switches.h"

namespace assay {

namespace {

const std::vector<Runner>& Runners() {
  static const std::vector<Runner> kRunners = {GtestRunner(),   CtestRunner(), Catch2Runner(),
                                               DoctestRunner(), CargoRunner(), NextestRunner(),
                                               PytestRunner(),  JunitRunner(), PlainRunner()};
  return kRunners;
}

Strings Names() {
  Strings names;
  for (const Runner& runner : Runners()) {
    names.emplace_back(runner.name);
  }
  return names;
}

}  // namespace

const Runner& FindRunner(std::string_view name) {
  const auto found = std::ranges::find(Runners(), name, &Runner::name);
  if (found == Runners().end()) {
    throw Refused(Unknown("runner", name, Names()));
  }
  return *found;
}

std::string RunnerNames() {
  const Strings names = Names();
  return Join(First(names, names.size() - 1)) + " or " + names.back();
}

bool SelectTests(const Rules& rules, const TestFilter& filter, Command& command, Env& env) {
  constexpr std::size_t kMostFilterBytes = 20'000;  // The system limits an argument, and CTest a pattern.
  const Runner& runner = FindRunner(rules.runner);
  if (runner.select == nullptr) {
    return false;
  }
  const bool fits = Join(filter.tests).size() <= kMostFilterBytes;
  return runner.select(rules, fits ? filter : TestFilter{{}, filter.stop_at_failure}, command, env);
}

void ConfineTools(const Runner& runner, const fs::path& root, Env& env) {
  for (const Runner& any : Runners()) {
    if (any.confine != nullptr) {
      any.confine(root, any.name == runner.name, env);
    }
  }
}

Strings Selectors(const Runner& runner, const Judgement& judgement, TestOutcome outcome) {
  NameSet names;
  for (const TestResult& test : judgement.tests) {
    if (test.outcome == outcome) {
      names.insert(runner.selects_parents && !test.parent.empty() ? test.parent : test.test);
    }
  }
  return {names.begin(), names.end()};
}

void ClearSelectors(Env& env) {
  static const Strings kSelectors = {
      "GTEST_*",        "TESTBRIDGE_TEST_*",     "TEST_PREMATURE_EXIT_FILE", "XML_OUTPUT_FILE", "PYTEST_ADDOPTS",
      "PYTEST_PLUGINS", "CARGO_TARGET_*_RUNNER", "CTEST_PROGRESS_OUTPUT",    "NEXTEST_PROFILE", "NEXTEST_RETRIES",
      "ASSAY_PYTEST_*"};
  std::erase_if(env, [](const auto& variable) {
    return std::ranges::any_of(kSelectors, [&](const std::string& name) { return MatchName(name, variable.first); });
  });
  ClearSwitches(env);
}

void RunReader::RequireReportOf(const NameSet& logged) {
  if (reports_ == 0) {
    findings.Gap("the run left no report; if the command chooses its own, name it in `report`");
    return;
  }
  for (const std::string& test : report_.ran) {
    if (!logged.contains(test)) {
      findings.Gap(fmt::format("the report is of another run: {} is not in the log", test));
    }
  }
  for (const auto& [id, test] : findings.tests()) {
    if (test.passed && !test.overheard && id.parent.empty() && !report_.ran.contains(id.name)) {
      findings.Gap(fmt::format("{} is in no report", id.name));
    }
  }
}

}  // namespace assay
