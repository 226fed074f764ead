#include "tools/assay/mutation/sensitivity/search.h"

#include <gtest/gtest.h>

namespace assay::test {
namespace {

using records::KernelSensitivity;
using records::Outcome;

// A gate that fails on any error above its tolerance.
TryLevel GateWith(double tolerance, int& tries) {
  return [tolerance, &tries](int level) {
    ++tries;
    return SiteTrial{{kErrors.at(level) > tolerance ? Outcome::kKilled : Outcome::kSurvived, "it failed"}, "g"};
  };
}

KernelSensitivity Found(const std::vector<TryLevel>& stages) {
  KernelFinding finding;
  for (const TryLevel& stage : stages) {
    SearchLevels(stage, finding);
  }
  KernelSensitivity record;
  DescribeFinding(finding, record);
  return record;
}

TEST(SensitivitySearch, EachToleranceIsBracketedInFourTries) {
  for (const auto& [tolerance, words] : std::map<double, std::string>{{2, "passes with zeros"},
                                                                      {0.5, "misses 10%, catches zeros"},
                                                                      {0.05, "misses 1%, catches 10%"},
                                                                      {5e-3, "misses 0.1%, catches 1%"},
                                                                      {5e-4, "misses 0.01%, catches 0.1%"},
                                                                      {5e-5, "misses 0.001%, catches 0.01%"},
                                                                      {5e-6, "misses 0.0001%, catches 0.001%"},
                                                                      {0, "catches 0.0001%"}}) {
    int tries = 0;
    EXPECT_EQ(Found({GateWith(tolerance, tries)}).summary, words);
    EXPECT_LE(tries, 4);
  }
}

TEST(SensitivitySearch, TheTightestGateDecidesInAnyOrder) {
  int tries = 0;
  const TryLevel elsewhere = [](int) { return SiteTrial(); };
  const KernelSensitivity found = Found({GateWith(0.05, tries), elsewhere, GateWith(5e-4, tries), GateWith(2, tries)});
  EXPECT_EQ(std::pair(found.missed, found.caught), std::pair(1e-4, 1e-3));
  EXPECT_EQ(Found({elsewhere}).summary, "no gate launches it");
}

TEST(SensitivitySearch, AGateThatFailsWithoutAnyErrorShowsNothing) {
  int tries = 0;
  const KernelSensitivity found = Found({GateWith(-1, tries)});
  EXPECT_EQ(found.reason, "g fails even when the error is 0: it failed");
  EXPECT_EQ(found.outcome, records::Sensitivity::kNotMeasured);
  EXPECT_EQ(found.caught, 0);
}

}  // namespace
}  // namespace assay::test
