#include "tools/assay/run/run_gates.h"

#include <gmock/gmock.h>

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

}  // namespace
}  // namespace assay::test
