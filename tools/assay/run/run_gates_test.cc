#include "tools/assay/run/run_gates.h"

#include <gmock/gmock.h>

#include "tools/assay/base/hash.h"
#include "tools/assay/run/gate_result.h"
#include "tools/assay/runners/skip_tree.h"
#include "tools/assay/testing/fake_host.h"

namespace assay::test {
namespace {

using records::GateResult;
using testing::ElementsAre;

class RunPolicy : public testing::Test {
 protected:
  GateResult Run(const RunOptions& options = {}) {
    GateResult only;
    RunGates(host.context(), host.gates(), options, [&](const GateRun& run) { only = run.result; });
    return only;
  }

  Strings StoredVerdicts() {
    Strings verdicts;
    for (const GateRun& run : host.context().store.Runs("g", host.KeyOf(*host.gates().front()).digest)) {
      verdicts.emplace_back(Name(run.result.verdict));
    }
    return verdicts;
  }

  FakeHost host{"[gate.g]\ncommand = 't'\nrunner = 'plain'"};
};

TEST_F(RunPolicy, OnlyTheLatestMeasuredResultIsReusedAndOnlyIfItPassed) {
  const RunOptions changed{.reuse = true};
  EXPECT_FALSE(Run(changed).reused);
  EXPECT_TRUE(Run(changed).reused);
  host.script = {RunResult()};
  Run();
  EXPECT_TRUE(Run(changed).reused);
  host.script = {Failed()};
  Run();
  EXPECT_FALSE(Run(changed).reused);
  EXPECT_THAT(StoredVerdicts(), ElementsAre("pass", "not_measured", "fail", "pass"));
  host.card = "H100";
  EXPECT_FALSE(Run(changed).reused);
}

TEST_F(RunPolicy, EachRepeatIsCountedOnTheMeter) {
  Strings shown;
  host.respond = [&](const RunRequest&) {
    shown.push_back(host.context().meter->Text());
    return Passed();
  };
  Run({.repeat = 2});
  EXPECT_THAT(shown, ElementsAre(testing::EndsWith("] 0 of 2 runs"), testing::EndsWith("] 1 of 2 runs")));
  EXPECT_EQ(host.context().meter->Text(), "");
}

TEST(RunReuse, AFailureThatAnotherAssayStoresMeanwhileEndsIt) {
  FakeHost host("[gate.first]\ncommand = 't'\nrunner = 'plain'\n[gate.second]\ncommand = 't'\nrunner = 'plain'");
  std::map<std::string, GateResult> results;
  RunGates(host.context(), host.gates(), {}, [&](const GateRun& run) { results[run.result.gate] = run.result; });
  GateResult failure = results.at("second");
  failure.verdict = Verdict::kFail;

  RunGates(host.context(), host.gates(), {.jobs = 1, .reuse = true}, [&](const GateRun& run) {
    results[run.result.gate] = run.result;
    if (run.result.gate == "first") {
      host.context().store.Add(GateRun{failure});
    }
  });
  EXPECT_TRUE(results.at("first").reused);
  EXPECT_FALSE(results.at("second").reused);
  EXPECT_EQ(results.at("second").ran_because, "another run of it has just failed");
}

TEST_F(RunPolicy, ARunThatStoresNoResultHidesTheEarlierPass) {
  Run();
  host.respond = [](const RunRequest&) -> RunResult { throw Refused("no space"); };
  EXPECT_THROW(Run(), Refused);
  EXPECT_THAT(StoredVerdicts(), ElementsAre("not_measured"));
  host.script = {Passed()};
  EXPECT_FALSE(Run({.reuse = true}).reused);
  EXPECT_THAT(StoredVerdicts(), ElementsAre("not_measured", "pass"));
}

TEST_F(RunPolicy, ARunWhoseLogWasLostHidesTheEarlierPass) {
  Run();
  host.script = {{.stage = RunResult::Stage::kRan,
                  .finished = Finished{{Ending::Kind::kInterrupted, -1, "cannot write the log", true}}}};
  EXPECT_TRUE(Run().lost);
  EXPECT_THAT(StoredVerdicts(), testing::Each("not_measured"));
}

TEST(RunOrder, GatesOfOneBuildRunTogetherAndExclusiveOnesLast) {
  std::string config;
  for (const auto& [name, keys] : {std::pair("a", "exclusive = true"), {"b", "build = 'x'"}, {"c", ""}}) {
    config += fmt::format("[gate.{}]\ncommand = 't'\nrunner = 'plain'\n{}\n", name, keys);
  }
  FakeHost host(config);
  std::string order;
  const auto note = [&](const GateRun& run) { order += run.result.gate; };
  RunGates(host.context(), host.gates(), {.jobs = 1}, note);
  EXPECT_EQ(std::exchange(order, ""), "cab");
  RunGates(host.context(), host.gates(), {.jobs = 2}, note);
  EXPECT_THAT(order, testing::AnyOf("bca", "cba"));
}

TEST_F(RunPolicy, NoPassOfAHuntIsStoredAfterItsFirstFailure) {
  host.script = {Passed(), Failed(), Passed(), Failed(), Passed()};
  Run({.repeat = 5});
  EXPECT_THAT(StoredVerdicts(), ElementsAre("pass", "pass", "pass", "fail", "fail"));
}

TEST_F(RunPolicy, AnInterruptedRunEndsAHunt) {
  host.script = {Passed(), {.stage = RunResult::Stage::kRan, .finished = Finished{{Ending::Kind::kInterrupted}}}};
  Run({.repeat = 5});
  EXPECT_EQ(host.requests.size(), 2U);
}

TEST_F(RunPolicy, AnAssertionNamesTheUsersFileAndNotTheCopys) {
  host.script = {Failed({"T"})};
  host.script[0].root = "/p/.assay/scratch/run";
  host.script[0].judgement.tests[0].reason = "/p/.assay/scratch/run/src/t.cc:2: Failure";
  EXPECT_THAT(Run().assertions, ElementsAre("src/t.cc:2: Failure"));
}

TEST(GateResults, AssertionsGoWithTheFirstFailedTestsAndAreCut) {
  Judgement judgement;
  for (char name = 'a'; name <= 'z'; ++name) {
    judgement.tests.push_back({.test = {name}, .outcome = TestOutcome::kFailed, .reason = {name}});
  }
  judgement.tests[0].outcome = TestOutcome::kSkipped;
  judgement.tests[2].reason = "1\r\n\n2\n3\n4\n5\n6\n7\n8\n9\n";
  GateResult result;
  Describe(judgement, result);
  EXPECT_THAT(result.assertions,
              ElementsAre("b", "1\n2\n3\n4\n5\n6\n7\n8\n...", "d", "e", "f", "g", "h", "i", "j", "k"));
}

TEST(GateResults, EverySkipOfAGateWithRequiredCardsHasAnId) {
  RunResult run;
  NameSet ids, listed;
  for (int i = 0; i < 150; ++i) {
    run.judgement.tests.push_back({.test = std::to_string(i), .outcome = TestOutcome::kSkipped, .parent = "p"});
    ids.insert(Sha256(fmt::format("p > {}", i)).substr(0, 8));
  }
  Gate gate;
  GateResult without, with;
  Describe(gate, run, without);
  gate.require_on = {"9.0"};
  Describe(gate, run, with);
  EXPECT_EQ(without.skipped_ids, "");
  // PIN(2026-12-31): the ids now stand inside their groups.
  for (const Strings& path : SkipTree::Parse(with.skipped_ids).Skips()) {
    listed.insert(path.back());
  }
  EXPECT_EQ(listed, ids);
}

}  // namespace
}  // namespace assay::test
