#include "tools/assay/runners/doctest_log.h"

#include <algorithm>

namespace assay {
namespace {

constexpr std::string_view kPrefix = "[doctest] ";

bool SaysTolerated(std::string_view line) {
  return line.ends_with(" so marking it as not failed") || line.ends_with(" so marking it as not failed!");
}

bool SaysFailed(std::string_view line) {
  return Contains(line, ": ERROR: ") || Contains(line, ": FATAL ERROR: ") || line.ends_with("arking it as failed!") ||
         line.starts_with("Test case exceeded time limit");
}

}  // namespace

bool DoctestLog::Line(std::string_view line) {
  if (const std::size_t at = line.find(kPrefix); at != std::string_view::npos) {
    return Banner(line.substr(at + kPrefix.size())) && at == 0;
  }
  if (Consume(line, "TEST CASE:  ") || line.starts_with("  Scenario: ")) {
    test_ = Trim(line);
    return true;
  }
  return !test_.empty() && TestLine(line);
}

bool DoctestLog::Banner(std::string_view text) {
  if (text.starts_with("run with \"--")) {
    run.Start();
  } else if (Consume(text, "test cases: ")) {
    const std::int64_t not_failed = CountOf(text, "passed"), failed = CountOf(text, "failed");
    const std::int64_t tolerated = std::min(run.tolerated(), not_failed);
    ran += not_failed + failed;
    left_out += CountOf(text, "skipped");
    run.Sum({.passed = not_failed - tolerated, .failed = failed, .tolerated = tolerated});
  } else {
    return false;
  }
  test_.clear();
  return true;
}

bool DoctestLog::TestLine(std::string_view line) {
  if (SaysTolerated(line)) {
    run.Tolerate(test_);
    return true;
  }
  in_assertion_ = SaysFailed(line) || (in_assertion_ && line.starts_with("  "));
  if (in_assertion_) {
    run.Assertion(test_, line);
  }
  return false;
}

}  // namespace assay
