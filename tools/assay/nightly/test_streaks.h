// Follows the tests that failed in a gate's latest failure back through its earlier runs.
// Each run's tests are read from their file as they are needed, and only those that are followed stay in memory.
#pragma once

#include <span>
#include <vector>

#include "records/test_kinds.h"
#include "tools/assay/nightly/streak.h"

namespace assay {

inline constexpr std::size_t kMostFollowedTests = 1000;

struct TestStreak {
  records::TestResult test;  // As it last failed.
  Streak streak;
};

// The runs begin with that failure, and go backwards.
std::vector<TestStreak> FollowFailedTests(std::span<const PastRun> runs);

}  // namespace assay
