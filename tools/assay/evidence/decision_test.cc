#include "tools/assay/evidence/decision.h"

#include <gmock/gmock.h>

namespace assay {
namespace {

using testing::ElementsAre;

constexpr std::int64_t kNow = 100;

GateResult On(const std::string& card, Verdict verdict, std::int64_t time) {
  return {.verdict = verdict, .finished_us = time, .card = card, .compute = "9.0"};
}

MutantResult On(const std::string& card, Outcome outcome, std::int64_t time) {
  return {.outcome = outcome, .card = card, .compute = "9.0", .finished_us = time};
}

Decision OfBlocks(const Results& first, const Results& second) {
  Results all = first;
  all.insert(all.end(), second.begin(), second.end());
  return DecideAcrossBlocks(all, [&](const GateResult* result) { return std::ranges::count(second, result); }, kNow);
}

TEST(Decide, TheLatestMeasurementOnEachArchitectureCounts) {
  const GateResult unbuilt{.verdict = Verdict::kFail, .finished_us = 1},
      ampere{.verdict = Verdict::kFail, .finished_us = 2, .compute = "8.0"},
      hopper{.verdict = Verdict::kPass, .finished_us = 3, .compute = "9.0"}, busy{.finished_us = 4, .compute = "9.0"};
  const Decision decision = Decide({&busy, &hopper, &ampere, &unbuilt, &unbuilt});
  EXPECT_THAT(decision.deciding, ElementsAre(&ampere, &hopper));
  EXPECT_THAT(decision.earlier_failures, ElementsAre(&unbuilt));
  EXPECT_THAT(Decide({&busy}).deciding, ElementsAre(&busy));
}

TEST(Decide, OnlyAPassUnderItsSeedAnswersAStrictFailure) {
  const auto strictly = [](GateResult result, std::int64_t seed) {
    result.strict = true;
    result.strict_seed = seed;
    return result;
  };
  const GateResult failure = strictly(On("H100", Verdict::kFail, 1), 7);
  const GateResult other_seed = strictly(On("H100", Verdict::kPass, 2), 8);
  const GateResult ordinary_failure = On("H100", Verdict::kFail, 3);
  const GateResult answer = strictly(On("H100", Verdict::kPass, 4), 7);
  const GateResult ordinary = On("H100", Verdict::kPass, 5);
  EXPECT_THAT(Decide({&failure, &other_seed}).deciding, ElementsAre(&failure));
  EXPECT_THAT(Decide({&failure, &ordinary_failure, &ordinary}).deciding, ElementsAre(&failure));
  EXPECT_THAT(Decide({&failure, &answer}).deciding, ElementsAre(&answer));
  const Decision answered = Decide({&failure, &answer, &ordinary});
  EXPECT_THAT(answered.deciding, ElementsAre(&ordinary));
  EXPECT_THAT(answered.strict_answers, ElementsAre(&answer));
}

TEST(Decide, APassAnswersOnlyAFailureOnTheSameModelOfCard) {
  const GateResult failure = On("H100", Verdict::kFail, 1);
  const GateResult elsewhere = On("H200", Verdict::kPass, 2);
  const GateResult answer = On("H100", Verdict::kPass, 3);
  EXPECT_THAT(Decide({&failure, &elsewhere}).deciding, ElementsAre(&failure, &elsewhere));
  EXPECT_THAT(Decide({&failure, &elsewhere, &answer}).deciding, ElementsAre(&answer, &elsewhere));
}

TEST(Decide, APassFromTheFutureAnswersOnlyTheFailuresOfItsOwnBlock) {
  const GateResult failure = On("H100", Verdict::kFail, kNow - 2);
  const GateResult copy = On("H100", Verdict::kFail, kNow - 2);
  const GateResult past = On("H100", Verdict::kPass, kNow - 1);
  const GateResult future = On("H100", Verdict::kPass, kNow + 1);
  EXPECT_THAT(OfBlocks({&failure}, {&past}).deciding, ElementsAre(&past));
  EXPECT_THAT(OfBlocks({&failure}, {&future}).deciding, ElementsAre(&failure));
  EXPECT_THAT(OfBlocks({&failure}, {&copy, &future}).deciding, ElementsAre(&future));
  EXPECT_THAT(OfBlocks({}, {&future}).deciding, ElementsAre(&future));
}

TEST(Decide, EqualTimesFavourTheFailure) {
  const GateResult failure = On("H100", Verdict::kFail, 1);
  const GateResult pass = On("H100", Verdict::kPass, 1);
  EXPECT_THAT(OfBlocks({&failure}, {&pass}).deciding, ElementsAre(&failure));
  const MutantResult survivor = On("H100", Outcome::kSurvived, 1);
  const MutantResult kill = On("H100", Outcome::kKilled, 1);
  EXPECT_THAT(DecideMutant({&survivor, &kill}, kNow), ElementsAre(&survivor));
}

TEST(Decide, ALostRunHidesThePassesBeforeIt) {
  const GateResult failure = On("H100", Verdict::kFail, 1);
  const GateResult pass = On("H100", Verdict::kPass, 2);
  const GateResult lost{.finished_us = 3, .lost = true};
  const GateResult later = On("H200", Verdict::kPass, 4);
  EXPECT_THAT(OfBlocks({&pass}, {&lost}).deciding, ElementsAre(&lost));
  EXPECT_THAT(OfBlocks({&failure, &pass}, {&lost}).deciding, ElementsAre(&failure));
  EXPECT_THAT(OfBlocks({&pass}, {&lost, &later}).deciding, ElementsAre(&later));
}

TEST(Decide, AKillAnswersOnlyAnEarlierSurvivorOnTheSameModel) {
  const MutantResult survivor = On("H100", Outcome::kSurvived, 1);
  const MutantResult elsewhere = On("H200", Outcome::kKilled, 2);
  const MutantResult answer = On("H100", Outcome::kKilled, 3);
  const MutantResult future = On("H100", Outcome::kKilled, kNow + 1);
  EXPECT_THAT(DecideMutant({&survivor, &elsewhere}, kNow), ElementsAre(&survivor, &elsewhere));
  EXPECT_THAT(DecideMutant({&answer, &survivor}, kNow), ElementsAre(&answer));
  EXPECT_THAT(DecideMutant({&survivor, &future}, kNow), ElementsAre(&survivor));
  const MutantResult lost{.finished_us = kNow, .lost = true};
  EXPECT_THAT(DecideMutant({&lost, &answer}, kNow), ElementsAre());
  EXPECT_THAT(DecideMutant({&lost, &survivor, &elsewhere}, kNow), ElementsAre(&survivor));
}

}  // namespace
}  // namespace assay
