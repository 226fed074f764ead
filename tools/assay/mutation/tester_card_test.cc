// The tester with a gate whose card is watched: strict runs of survivors, and runs that share the card.
#include <gmock/gmock.h>

#include "tools/assay/mutation/campaign.h"
#include "tools/assay/mutation/generated/admitted_gates.h"
#include "tools/assay/testing/fake_host.h"

namespace assay::test {
namespace {

using records::Outcome;
using testing::Each;
using testing::ElementsAre;
using testing::Field;

RunResult Watched(RunResult run, bool strict = false) {
  run.card_use = {.launches = 1, .strict_seed = strict ? std::optional(7) : std::nullopt};
  return run;
}

RunResult FailedBy(const std::string& reason) {
  RunResult run = Watched(Failed({"A.B"}));
  run.judgement.tests.front().reason = reason;
  return run;
}

class OnACard : public testing::Test {
 protected:
  void SetUp() override {
    host.card = "H200";
    host.script = {Watched(Passed({"A.B"}))};
    tester.Baseline(*sandbox, without);
  }

  Trial Try(std::deque<RunResult> script) {
    host.script = std::move(script);
    host.requests.clear();
    RunRequest with = without;
    with.overlay = std::make_shared<const Overlay>(Overlay{{"a.c", OverlayFile()}});
    const Trial trial = tester.Test(*sandbox, {.with = with, .without = without});
    EXPECT_TRUE(host.script.empty());
    return trial;
  }

  void PassBesideOthers(int times) {
    for (int i = 0; i < times; ++i) {
      host.script = {pass};
      tester.Baseline(*sandbox, without);
    }
  }

  FakeHost host{"[gate.g]\ncommand = 't'\nrunner = 'gtest'\ngpus = 1"};
  MutantTester tester{host.context(), 12};
  const std::unique_ptr<Sandbox> sandbox = host.Open({});
  const RunRequest without{.gate = host.gates().front()};
  const RunResult pass = Watched(Passed({"A.B"}));
  const RunResult wrong = FailedBy("AssertionError: 3 elements differ");
};

TEST_F(OnACard, AFailureIsRepeatedBesideOtherRunsOnlyAfterEightPassesThere) {
  PassBesideOthers(5);
  Try({wrong, pass, pass, wrong});
  EXPECT_TRUE(host.requests.back().alone);

  EXPECT_EQ(Try({wrong, pass, wrong}).outcome, Outcome::kKilled);
  EXPECT_THAT(host.requests, Each(Field(&RunRequest::alone, false)));
  EXPECT_THAT(host.requests, Each(Field(&RunRequest::card_sharers, 12)));

  const RunResult crash = Watched(Failed({}));
  EXPECT_EQ(Try({crash, pass, pass, crash}).outcome, Outcome::kKilled);
  EXPECT_THAT(host.requests, Each(Field(&RunRequest::alone, false)));
}

TEST_F(OnACard, AFailureThatOtherRunsMayHaveCausedIsRepeatedAlone) {
  PassBesideOthers(8);
  Try({wrong, pass, pass, wrong});
  RunResult killed = wrong;
  killed.finished->ending = {Ending::Kind::kSignalled, 137};
  for (const RunResult& run : {FailedBy("OSError: Address already in use"), FailedBy("Timeout >5.0s"), killed}) {
    Try({run, pass, run});
    EXPECT_TRUE(host.requests.back().alone);
    Try({wrong, pass, run, wrong});
    EXPECT_TRUE(host.requests.back().alone);
  }
}

TEST_F(OnACard, AFailureForWantOfMemoryCountsOnlyAlone) {
  PassBesideOthers(8);
  const RunResult full = FailedBy("AssertionError: CUDA out of memory");
  host.respond = [&](const RunRequest& request) { return request.alone || request.overlay->empty() ? pass : full; };
  EXPECT_EQ(Try({}).outcome, Outcome::kSurvived);
  EXPECT_FALSE(tester.SharesCards(*without.gate));
}

TEST_F(OnACard, MutantsThatFailAtRandomCostASteadyGateOnlyEightMorePasses) {
  PassBesideOthers(8);
  EXPECT_EQ(Try({wrong, pass, pass, pass, pass, pass, pass, pass, pass, pass}).outcome, Outcome::kSurvived);
  EXPECT_EQ(Try({wrong, pass, pass, pass, pass, pass}).outcome, Outcome::kSurvived);
  Try({wrong, pass, wrong});
  EXPECT_THAT(host.Runs(), ElementsAre("with", "without A.B", "with A.B alone"));
  PassBesideOthers(6);
  Try({wrong, pass, wrong});
  EXPECT_THAT(host.requests, Each(Field(&RunRequest::alone, false)));
}

TEST_F(OnACard, AFailureThatVanishesAloneIsAClashUntilTheGateIsSteady) {
  EXPECT_EQ(Try({wrong, pass, pass, pass, pass, pass, pass, pass}).outcome, Outcome::kSurvived);
  Try({pass});
  EXPECT_THAT(host.Runs(), ElementsAre("with alone"));
}

TEST_F(OnACard, AfterAFailureWithoutAChangeEveryKillIsRepeatedAlone) {
  PassBesideOthers(8);
  Try({wrong, wrong, pass, pass, wrong});
  Try({wrong, pass, wrong});
  EXPECT_TRUE(host.requests.back().alone);
}

TEST_F(OnACard, ASurvivorIsTriedStrictlyAfterOneStrictBaseline) {
  SiteTrial all;
  all.Add("g", Try({pass}));
  host.requests.clear();
  host.respond = [&](const RunRequest& request) { return Watched(request.overlay->empty() ? pass : wrong, true); };
  all.RetryStrictly(tester, *sandbox);
  EXPECT_EQ(host.Runs().front(), "without");
  EXPECT_THAT(host.requests, Each(Field(&RunRequest::strict, true)));
  EXPECT_THAT(host.requests, Each(Field(&RunRequest::explain_strict, false)));

  records::MutantResult result;
  Campaign(host.context(), {}, {}).Describe(all.trial, result);
  EXPECT_EQ(result.outcome, Outcome::kSurvived);
  EXPECT_EQ(result.strict_outcome, "killed");
  EXPECT_FALSE(result.strict);
}

TEST_F(OnACard, ASlowStrictBaselineGivesMoreTimeOnlyToStrictRuns) {
  const Trial survivor = Try({pass});
  const double ordinary_limit = host.requests.back().limits.seconds;
  RunResult slow = Watched(pass, true);
  slow.finished->seconds = ordinary_limit;
  host.script = {slow, slow};
  tester.TestStrictly(*sandbox, survivor);
  EXPECT_GT(host.requests.back().limits.seconds, ordinary_limit);
  Try({pass});
  EXPECT_EQ(host.requests.back().limits.seconds, ordinary_limit);
}

TEST_F(OnACard, AGateThatFailsStrictlyAnywayCatchesNothing) {
  const Trial survivor = Try({pass});
  host.requests.clear();
  host.respond = [&](const RunRequest&) { return Watched(wrong, true); };
  EXPECT_EQ(tester.TestStrictly(*sandbox, survivor), Outcome::kNotMeasured);
  EXPECT_THAT(host.Runs(), ElementsAre("without", "without alone"));
}

TEST_F(OnACard, ARunThatWasStrictOrUnwatchedIsNotTriedAgain) {
  EXPECT_EQ(tester.TestStrictly(*sandbox, Try({Passed()})), std::nullopt);
  const Trial strict = Try({Watched(pass, true)});
  EXPECT_EQ(tester.TestStrictly(*sandbox, strict), std::nullopt);
  records::MutantResult result;
  Campaign(host.context(), {}, {}).Describe(strict, result);
  EXPECT_TRUE(result.strict);
}

TEST(StrictCampaign, HasOtherKeysThanAnOrdinaryOne) {
  struct StrictHost : FakeHost {
    using FakeHost::FakeHost;
    RunKey KeyOf(const Gate& /*gate*/) override { return {.strict = strict}; }
    bool strict = false;
  } host("[gate.g]\ncommand = 't'\nrunner = 'plain'");
  const auto key = [&] {
    return Campaign(host.context(), {}, {}).KeyOf(AdmittedGates(host.context(), host.gates(), false).key(), "edit");
  };
  const std::string ordinary = key();
  host.strict = true;
  EXPECT_NE(key(), ordinary);
}

}  // namespace
}  // namespace assay::test
