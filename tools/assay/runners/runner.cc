#include "tools/assay/runners/runner.h"

#include <algorithm>

#include "tools/assay/base/glob.h"

namespace assay {

const Runner& FindRunner(std::string_view name) {
  static const std::vector<Runner> kRunners = {GtestRunner(),  CtestRunner(), CargoRunner(),
                                               PytestRunner(), JunitRunner(), PlainRunner()};
  Strings names;
  for (const Runner& runner : kRunners) {
    if (runner.name == name) {
      return runner;
    }
    names.emplace_back(runner.name);
  }
  throw Refused(Unknown("runner", name, names));
}

bool NamesTest(std::string_view written, std::string_view test) {
  return !test.empty() && MatchName(ReplaceAll(LiteralPattern(DottedName(written)).substr(1), "\\*", "*"), test);
}

void ClearSelectors(Env& env) {
  static const Strings kSelectors = {
      "GTEST_*",        "TESTBRIDGE_TEST_*",     "TEST_PREMATURE_EXIT_FILE", "XML_OUTPUT_FILE",
      "PYTEST_ADDOPTS", "CARGO_TARGET_*_RUNNER", "CTEST_PROGRESS_OUTPUT"};
  std::erase_if(env, [](const auto& variable) {
    return std::ranges::any_of(kSelectors, [&](const std::string& name) { return MatchName(name, variable.first); });
  });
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
