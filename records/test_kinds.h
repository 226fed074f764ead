// The kind that holds what one test did.
#pragma once

#include <array>

#include "records/record.h"

namespace records {

enum class TestOutcome { kPassed, kFailed, kSkipped };
constexpr std::array<std::string_view, 3> Names(TestOutcome) { return {"passed", "failed", "skipped"}; }

struct TestResult {
  static constexpr KindName kKind{"test_result", 1, "What one test did in one run of a gate."};
  std::string gate, test;
  TestOutcome outcome = TestOutcome::kSkipped;
  double seconds = 0;
  std::string reason, parent;

  FieldList Fields() {
    return {{"gate", &gate, "The gate's name."},
            {"test", &test, "The test's name."},
            {"outcome", &outcome, "What came of it."},
            {"seconds", &seconds, "Its time; 0 when the framework gives none."},
            {"reason", &reason, "Why it was skipped, or the assertion that failed."},
            {"parent", &parent, "The program or the larger test that it ran in, if the runner has such.", kOptional}};
  }
};

}  // namespace records
