// The verdict on one run, and what each of its tests did. The rest of assay needs no more of runners/ than this.
#pragma once

#include "records/test_kinds.h"
#include "tools/assay/base/text.h"

namespace assay {

using records::TestOutcome;
using records::TestResult;

struct Judgement {
  Verdict verdict = Verdict::kNotMeasured;
  std::string reason;
  std::int64_t passed = 0, failed = 0, skipped = 0;  // They include tests that the framework counts and does not name.
  std::vector<TestResult> tests;                     // In the order of their names. Their `gate` is empty.
  // It failed, no test said so, and the tests seem not to have started, or not to have compiled. That shows nothing of
  // them.
  bool never_ran = false, compile_error = false;

  // Both are in order, and hold each name once.
  Strings NamesOf(TestOutcome outcome) const;
  Strings NamesAndParentsOf(TestOutcome outcome) const;
};

// Which of a gate's tests a run is to cover.
struct TestFilter {
  Strings tests;                 // As Selectors gives them. Empty for all.
  bool stop_at_failure = false;  // The framework is asked to.
  // Where it cannot be asked, the command is ended. Not for code that may fail to compile, which a later line would
  // show.
  bool end_at_failure = false;
};

// "PARENT > TEST", or the test's name if it has no parent.
std::string FullName(const TestResult& test);

}  // namespace assay
