#include "tools/assay/run/test_counts.h"

namespace assay {

using records::TestOutcome;

void TestCounts::Add(const records::TestResult& test, std::int64_t runs) {
  if (test.outcome == TestOutcome::kSkipped) {
    return;
  }
  Counts& counts = counts_[HashOfName(test)];
  const bool was_flaky = counts.flaky();
  (test.outcome == TestOutcome::kPassed ? counts.passed : counts.failed) += static_cast<std::int32_t>(runs);
  if (counts.flaky() && !was_flaky) {
    ++flaky_;
  }
}

bool TestCounts::HasFailed(const records::TestResult& test) const {
  const auto found = counts_.find(HashOfName(test));
  return found != counts_.end() && found->second.failed > 0;
}

std::optional<records::FlakyTest> TestCounts::TakeIfFlaky(const records::TestResult& failure,
                                                          const records::GateResult& run) {
  const auto found = failure.outcome == TestOutcome::kFailed ? counts_.find(HashOfName(failure)) : counts_.end();
  if (found == counts_.end() || !found->second.flaky()) {
    return std::nullopt;
  }
  const Counts counts = found->second;
  counts_.erase(found);
  --flaky_;
  return records::FlakyTest{.gate = run.gate,
                            .test = failure.test,
                            .parent = failure.parent,
                            .digest = run.digest,
                            .card = run.card,
                            .compute = run.compute,
                            .passed = counts.passed,
                            .failed = counts.failed,
                            .last_failed_us = run.finished_us,
                            .reason = failure.reason};
}

records::FlakyGate FlakyGateOf(const records::GateResult& last_failure, std::int64_t passed, std::int64_t failed) {
  return {.gate = last_failure.gate,
          .digest = last_failure.digest,
          .compute = last_failure.compute,
          .passed = passed,
          .failed = failed,
          .last_failed_us = last_failure.finished_us,
          .reason = last_failure.reason,
          .card = last_failure.card};
}

}  // namespace assay
