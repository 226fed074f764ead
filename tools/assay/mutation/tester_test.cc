#include <gmock/gmock.h>

#include "tools/assay/mutation/worker.h"
#include "tools/assay/testing/fake_host.h"

namespace assay::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kPlain = "[gate.g]\ncommand = 't'\nrunner = 'plain'";
constexpr const char* kGtest = "[gate.g]\ncommand = 't'\nrunner = 'gtest'";

// One change, tried after a baseline that passes.
struct Tried {
  Tried(const char* config, std::deque<RunResult> script, int workers = 1) : host(config) {
    MutantTester tester(host.context(), workers);
    CopyWorker worker(host.context(), tester, 0);
    worker.Baseline(*host.gates().front());
    host.script = {Failed(), Passed(), Passed(), Failed()};  // The first kill also shows that the gate passes twice.
    worker.Test({{"a.c", OverlayFile()}}, "logs");
    host.requests.clear();
    host.script = std::move(script);
    trial = worker.Test({{"a.c", OverlayFile()}}, "logs");
    EXPECT_TRUE(host.script.empty());
  }

  std::string_view outcome() const { return Name(trial.outcome); }

  FakeHost host;
  Trial trial;
};

TEST(Tester, AKillFailsPassesWithoutTheChangeAndFailsAgainAlone) {
  const Tried tried(kPlain, {Failed(), Passed(), Failed()});
  EXPECT_EQ(tried.outcome(), "killed");
  EXPECT_THAT(tried.host.Runs(), ElementsAre("with", "without", "with alone"));
  EXPECT_EQ(tried.trial.seconds, 3);
}

TEST(Tester, APassOrAFailedBuildTakesOneRun) {
  EXPECT_EQ(Tried(kPlain, {Passed()}).host.Runs().size(), 1U);
  EXPECT_EQ(Tried(kPlain, {Passed()}).outcome(), "survived");
  EXPECT_EQ(Tried(kPlain, {Unbuilt()}).outcome(), "not_built");
}

TEST(Tester, AFailureThatDoesNotRepeatIsNoKill) {
  EXPECT_EQ(Tried(kPlain, {Failed(), Passed(), Passed(), Passed()}).outcome(), "survived");
  EXPECT_EQ(Tried(kPlain, {TimedOut(), Passed(), Passed(), Passed()}).outcome(), "survived");
  EXPECT_EQ(Tried(kPlain, {Failed(), Passed(), Passed(), Failed()}).outcome(), "not_measured");
}

TEST(Tester, AFailureThatNeedsNoChangeIsNoKill) {
  const Tried tried(kPlain, {Failed(), Failed()});
  EXPECT_EQ(tried.outcome(), "not_measured");
  EXPECT_THAT(tried.trial.reason, HasSubstr("g no longer passes without a mutant"));
  EXPECT_EQ(Tried(kPlain, {TimedOut(), TimedOut()}).outcome(), "not_measured");
}

TEST(Tester, OnlyTheFailedTestsRunAgain) {
  const Tried tried(kGtest, {Failed({"T.A"}, {"T.B"}), Passed({"T.A"}), Failed({"T.A"})});
  EXPECT_THAT(tried.host.Runs(), ElementsAre("with", "without T.A", "with T.A alone"));
  EXPECT_THAT(tried.trial.killed_by, ElementsAre("T.A"));
}

TEST(Tester, ATestThatNeedsTheOthersIsCheckedInTheWholeGate) {
  const Tried fails_alone(kGtest, {Failed({"T.A"}), Failed({"T.A"}), Passed(), Failed({"T.A"})});
  EXPECT_THAT(fails_alone.host.Runs(), ElementsAre("with", "without T.A", "without", "with alone"));
  EXPECT_EQ(fails_alone.outcome(), "killed");
  EXPECT_EQ(Tried(kGtest, {Failed({"T.A"}), Passed({"T.A"}), Passed({"T.A"}), Passed(), Failed({"T.A"})}).outcome(),
            "killed");
}

TEST(Tester, ARunThatDidNotReachTheTestIsNoControl) {
  EXPECT_EQ(Tried(kGtest, {Failed({"T.A"}), Passed({"T.Other"}), Failed({"T.A"})}).outcome(), "not_measured");
}

TEST(Tester, ATestThatFailedOnlyOnceIsNoKiller) {
  const Tried tried(
      kGtest, {Failed({"T.A", "T.Flaky"}), Passed({"T.A", "T.Flaky"}), Failed({"T.A"}), Passed(), Failed({"T.A"})});
  EXPECT_THAT(tried.trial.killed_by, ElementsAre("T.A"));
}

TEST(Tester, TwoUnlikeFailuresNeedAThird) {
  EXPECT_EQ(Tried(kPlain, {Failed({"a"}), Passed(), Failed({"b"}), Passed()}).outcome(), "not_measured");
  EXPECT_EQ(Tried(kPlain, {Failed({"a"}), Passed(), Failed({"b"}), Failed({"c"})}).outcome(), "killed");
}

TEST(Tester, AControlThatMayHaveClashedOrBeStaleIsTriedAgain) {
  const Tried clashed(kPlain, {Failed(), Failed(), Passed(), Failed(), Failed()}, 2);
  EXPECT_THAT(clashed.host.Runs(), ElementsAre("with", "without", "without alone", "with alone", "with alone"));
  RunResult stale = Failed();
  stale.may_be_stale = true;
  const Tried rebuilt(kPlain, {Failed(), stale, Passed(), Failed(), Failed()});
  EXPECT_THAT(rebuilt.host.Runs(),
              ElementsAre("with", "without", "without alone clean", "with alone clean", "with alone clean"));
  EXPECT_EQ(rebuilt.outcome(), "killed");
}

TEST(Tester, ATimeoutIsCheckedUnderLimitsThatAllowForLoad) {
  const Tried tried(kPlain, {TimedOut(), Passed(), TimedOut()});
  EXPECT_EQ(tried.outcome(), "timeout");
  EXPECT_EQ(tried.host.requests.front().limits.seconds, 10);
  EXPECT_EQ(tried.host.requests.back().limits.seconds, 20);
}

TEST(Tester, AGateThatFailsEverySecondRunKillsNothing) {
  FakeHost host(kGtest);
  host.respond = [&](const RunRequest&) { return host.requests.size() % 2 == 1 ? Passed({"T.A"}) : Failed({"T.A"}); };
  MutantTester tester(host.context(), 1);
  CopyWorker worker(host.context(), tester, 0);
  worker.Baseline(*host.gates().front());
  EXPECT_EQ(Name(worker.Test({{"a.c", OverlayFile()}}, "logs").outcome), "not_measured");
}

TEST(Tester, AGateThatClashesInItsBaselineRunsAloneFromThenOn) {
  FakeHost host(kPlain);
  host.script = {Failed()};
  MutantTester tester(host.context(), 2);
  CopyWorker worker(host.context(), tester, 0);
  EXPECT_TRUE(worker.Baseline(*host.gates().front()).passed());
  worker.Test({{"a.c", OverlayFile()}}, "logs");
  EXPECT_THAT(host.Runs(), ElementsAre("without", "without alone", "with alone"));
}

}  // namespace
}  // namespace assay::test
