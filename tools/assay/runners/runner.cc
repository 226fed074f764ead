#include "tools/assay/runners/runner.h"

#include <algorithm>

#include "tools/assay/base/glob.h"
#include "tools/assay/runners/switches.h"

namespace assay {

namespace {

const std::vector<Runner>& Runners() {
  static const std::vector<Runner> kRunners = {GtestRunner(),  CtestRunner(), CargoRunner(),
                                               PytestRunner(), JunitRunner(), PlainRunner()};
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

bool SelectTests(const Runner& runner, const TestFilter& filter, Command& command, Env& env) {
  constexpr std::size_t kMostFilterBytes = 20'000;  // The system limits an argument, and CTest a pattern.
  if (runner.select == nullptr) {
    return false;
  }
  const bool fits = Join(filter.tests).size() <= kMostFilterBytes;
  return runner.select(fits ? filter : TestFilter{{}, filter.stop_at_failure}, command, env);
}

void ConfineTools(const Runner& runner, const fs::path& root, Env& env) {
  for (const Runner& any : Runners()) {
    if (any.confine != nullptr) {
      any.confine(root, any.name == runner.name, env);
    }
  }
}

bool NamesTest(std::string_view written, std::string_view test) {
  return !test.empty() && MatchName(ReplaceAll(LiteralPattern(DottedName(written)).substr(1), "\\*", "*"), test);
}

void ClearSelectors(Env& env) {
  static const Strings kSelectors = {
      "GTEST_*",        "TESTBRIDGE_TEST_*", "TEST_PREMATURE_EXIT_FILE", "XML_OUTPUT_FILE",
      "PYTEST_ADDOPTS", "PYTEST_PLUGINS",    "CARGO_TARGET_*_RUNNER",    "CTEST_PROGRESS_OUTPUT"};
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
  for (const std::string& test : findings.passed) {
    if (!report_.ran.contains(test)) {
      findings.Gap(fmt::format("{} is in no report", test));
    }
  }
}

}  // namespace assay
