#include "tools/assay/runners/summed_run.h"

namespace assay {

void SummedRun::Start() {
  Abandon();
  is_open_ = true;
}

void SummedRun::Assertion(const std::string& test, std::string_view line) {
  if (test.empty() || assertions_.size() >= Findings::kMostTests) {
    return;
  }
  std::string& assertion = assertions_[test];
  if (assertion.size() < Findings::kMostAssertionBytes) {
    assertion += Cut(line, Findings::kMostAssertionBytes) + "\n";
  }
}

void SummedRun::Skip(const std::string& test, std::string_view reason) {
  if (test.empty()) {
    ++nameless_skips_;
    findings_.SkipUnnamed(fmt::format("{} tests that the log does not name", framework_), reason);
  } else {
    skipped_.insert(test);
    findings_.Skip(test, reason);
  }
}

void SummedRun::Tolerate(const std::string& test) {
  assertions_.erase(test);
  Skip(test, kExpectedToFail);
}

void SummedRun::Sum(const Totals& totals) {
  ++summaries_;
  findings_.unnamed_passes += totals.passed;
  if (totals.failed > 0 && assertions_.empty()) {
    findings_.Failure(fmt::format("{} reports {}", framework_, Count(totals.failed, "failed test")));
  }
  if (totals.failed > 0) {
    FailThoseWithAssertions();
  } else if (totals.tolerated > 0) {
    for (const auto& [test, assertion] : assertions_) {
      Skip(test, kExpectedToFail);
    }
  }
  const std::int64_t unnamed = totals.skipped + totals.tolerated - std::ssize(skipped_) - nameless_skips_;
  if (unnamed > 0) {
    findings_.SkipUnnamed(fmt::format("{} tests that the log does not name", framework_),
                          totals.tolerated > 0 ? kExpectedToFail : "skipped", unnamed);
  }
  if (totals.passed + totals.failed + totals.skipped + totals.tolerated == 0) {
    findings_.Gap(fmt::format("{} ran zero tests", framework_));
  }
  Reset();
}

void SummedRun::Abandon() {
  if (is_open_) {
    ++abandoned_;
    findings_.Gap(fmt::format("{} stopped before its summary", framework_));
    FailThoseWithAssertions();
  }
  Reset();
}

void SummedRun::FailThoseWithAssertions() {
  for (const auto& [test, assertion] : assertions_) {
    findings_.Fail(test, assertion);
  }
}

void SummedRun::Reset() {
  assertions_.clear();
  skipped_.clear();
  nameless_skips_ = 0;
  is_open_ = false;
}

std::int64_t CountOf(std::string_view summary, std::string_view word) {
  for (std::string_view column : Split(summary, '|')) {
    column = Trim(column);
    const std::optional<std::int64_t> count = ConsumeNumber(column);
    if (count && Trim(column) == word) {
      return *count;
    }
  }
  return 0;
}

}  // namespace assay
