#include "tools/assay/run/hunt.h"

namespace assay {

using records::TestResult;

void Hunt::Add(const GateRun& run) {
  const Verdict verdict = run.result.verdict;
  if (so_far_.runs.empty() || Worst(so_far_.worst.result.verdict, verdict) == verdict) {
    so_far_.worst = run;
  }
  ++so_far_.runs[verdict];
  const auto result = std::make_shared<const records::GateResult>(run.result);
  run.tests.ForEach([&](const TestResult& test) {
    counts_.Add(test);
    if (test.outcome == records::TestOutcome::kFailed) {
      latest_failures_[{test.test, test.parent}] = {test, result};
    }
  });
}

TestRecords Hunt::TestsWithEveryFailure() const {
  std::vector<TestResult> tests;
  for (const auto& [name, failure] : latest_failures_) {
    tests.push_back(failure.test);
  }
  so_far_.worst.tests.ForEach([&](const TestResult& test) {
    if (!counts_.HasFailed(test)) {
      tests.push_back(test);
    }
  });
  return {so_far_.worst.result.gate, tests};
}

Hunt::Conclusion Hunt::Conclude() {
  if (!latest_failures_.empty()) {
    so_far_.worst.tests = TestsWithEveryFailure();
  }
  for (const auto& [name, failure] : latest_failures_) {
    if (std::optional<records::FlakyTest> flaky = counts_.TakeIfFlaky(failure.test, *failure.run)) {
      so_far_.flaky_tests.push_back(std::move(*flaky));
    }
  }
  const auto& runs = so_far_.runs;
  if (runs.contains(Verdict::kPass) && runs.contains(Verdict::kFail)) {
    so_far_.flaky_gate = FlakyGateOf(so_far_.worst.result, runs.at(Verdict::kPass), runs.at(Verdict::kFail));
  }
  return std::move(so_far_);
}

}  // namespace assay
