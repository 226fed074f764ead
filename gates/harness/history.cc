// `assay history` fails a lane that has not really measured lately, and names flaky gates.
#include "gates/harness/support.h"
#include "records/nightly_kinds.h"

namespace assay::test {
namespace {

using enum Verdict;

GateResult At(double hours_ago, Verdict verdict, const std::string& gate = "g") {
  return {.gate = gate,
          .verdict = verdict,
          .reason = verdict == kPass ? "" : "the cause",
          .exit_code = verdict == kNotMeasured ? -1 : 0,
          .finished_us = NowMicroseconds() - static_cast<std::int64_t>(hours_ago * 3600e6),
          .digest = "d1"};
}

class History : public InProject {
 public:
  History() { Lanes("[lane.a]\ngates = ['g']\nmax_age = '36h'"); }

  void Lanes(const std::string& lanes) const { Gate(Plain("echo ok") + "[gate.h]\n" + Plain("echo ok") + lanes); }

  template <class... R>
  void Night(const R&... all) {
    Write(outside() / fmt::format("past/{}.jsonl", ++nights_), ((records::Write(all) + "\n") + ...));
  }

  Ran Ask(const std::string& flags = "") const { return Run("assay history $OUTSIDE/past " + flags); }

  // Of each lane. A late one must fail the command.
  std::string States() const {
    const Ran ran = Ask("--json");
    Strings states;
    for (const auto& lane : ran.All<records::LaneStatus>()) states.emplace_back(Name(lane.state));
    EXPECT_EQ(ran.code, Has(states, "overdue") || Has(states, "never") ? 1 : 0) << ran;
    return Join(states, " ");
  }

  Verdict Latest() const { return Ask("--json").Only<records::LaneStatus>().latest; }

 private:
  int nights_ = 0;
};

TEST_F(History, OnlyARealMeasurementMakesALaneRecent) {
  Night(At(1, kNotMeasured));
  EXPECT_EQ(States(), "never");
  Night(At(37, kPass));
  EXPECT_THAT(Ask(), Exits(1, "gate g was last measured 37 h ago; its latest run: the cause"));
  GateResult unbuilt = At(2, kFail);
  unbuilt.exit_code = -1;
  Night(unbuilt, At(-24, kPass));
  EXPECT_EQ(States(), "overdue");
  EXPECT_THAT(Ask(), Exits(1, "in the future"));
  Night(At(35, kFail));
  EXPECT_EQ(States(), "recent");
}

TEST_F(History, AGateWhoseTestsNeverStartedMeasuredNothing) {
  const auto after = [&](const std::string& command) {
    Gate(Plain(command) + "[lane.a]\ngates = ['g']\nmax_age = '36h'");
    EXPECT_EQ(Run("assay nightly a --out $OUTSIDE/past/1.jsonl").code, 1) << command;
    return States();
  };
  EXPECT_EQ(after("build/gone_test"), "never");
  EXPECT_EQ(after("echo x >$OUTSIDE/t.c; cc $OUTSIDE/t.c -o $OUTSIDE/t; $OUTSIDE/t"), "never");
  EXPECT_EQ(after("echo wrong; false"), "recent");
}

TEST_F(History, ALaneIsAsOldAsItsOldestGateOrProbe) {
  Lanes("[lane.a]\ngates = ['g', 'h']\nprobes = ['h2d']\nmax_age = '3 days'\n[lane.free]\ngates = ['h']");
  Night(At(1, kPass), At(73, kPass, "h"));
  EXPECT_THAT(Ask(), Exits(1, "probe h2d was never measured"));
  Night(records::ProbeResult{.probe = "h2d", .verdict = kPass, .finished_us = NowMicroseconds()});
  EXPECT_EQ(States(), "overdue no_limit");
  Night(At(71, kPass, "h"));
  EXPECT_EQ(States(), "recent no_limit");
  EXPECT_THAT(Ask("--lane free"), Exits(3, "max_age"));
}

TEST_F(History, OneLanesRunDoesNotSpeakForAnother) {
  Lanes("[lane.a]\ngates = ['g']\nmax_age = '1d'\n[lane.b]\ngates = ['g']\nmax_age = '1d'");
  Must("assay nightly a --out $OUTSIDE/past/shard.jsonl; assay merge $OUTSIDE/past/shard.jsonl --keep $OUTSIDE/past");
  EXPECT_EQ(States(), "recent never");
  Must("sed -i '1s/..$//' $OUTSIDE/past/a/*.jsonl");
  EXPECT_EQ(States(), "recent never");
  Must("assay run --lane a --shard 1/1 --out $OUTSIDE/past/run.jsonl; assay run --out $OUTSIDE/past/.git/hidden.jsonl");
  EXPECT_EQ(States(), "recent never");
  Must("assay run --lane b --shard 1/1 --out $OUTSIDE/past/b.jsonl");
  EXPECT_EQ(States(), "recent recent");
}

TEST_F(History, AResultOfNoLaneCountsOnlyWhereOneLaneIsHeldToItsGate) {
  Lanes("[lane.a]\ngates = ['g']\nmax_age = '1d'\n[lane.b]\ngates = ['g']");
  Must("assay run --lane a --out $OUTSIDE/past/plain.jsonl");
  EXPECT_EQ(States(), "recent no_limit");
  Lanes("[lane.a]\ngates = ['g']\nmax_age = '1d'\n[lane.b]\ngates = ['g']\nmax_age = '1d'");
  EXPECT_EQ(States(), "never never");
  EXPECT_THAT(Ask(), Exits(1, "left out for gate g, which several lanes have"));
}

TEST_F(History, ARunJoinedToATornOneDoesNotSpeakForItsLane) {
  Lanes("[lane.a]\ngates = ['g']\nmax_age = '1d'\n[lane.b]\ngates = ['g']\nmax_age = '1d'");
  Night(records::MergedRun{.lane = "a"}, At(1, kNotMeasured));
  Night(records::MergedRun{.lane = "b"}, At(1, kPass));
  Must("cd $OUTSIDE/past; truncate -s -9 1.jsonl; cat 2.jsonl >>1.jsonl");
  EXPECT_EQ(States(), "never recent");
}

TEST_F(History, FlakyMeansBothVerdictsOnTheSameInputsAndCard) {
  GateResult edited = At(2, kFail), other_card = At(3, kFail), other_model = At(4, kFail);
  edited.digest = "d2";
  other_card.compute = "8.0";
  other_model.files = {"hash model"};
  Night(At(1, kPass), edited, other_card, other_model, At(5, kNotMeasured), At(6, kFail, "h"));
  EXPECT_THAT(Ask("--json").All<records::FlakyGate>(), IsEmpty());
  const GateResult failure = At(7, kFail);
  Night(failure);
  Night(failure, At(8, kPass));
  EXPECT_THAT(Ask(), Exits(0, "flaky: g passed 2 times and failed 1 time on the same inputs, last 7 h ago: the cause"));
}

TEST_F(History, AReusedPassIsNoNewMeasurement) {
  const GateResult original = At(40, kPass);
  GateResult reused = original;
  reused.digest = "d2";
  reused.reused = true;
  Night(original);
  Night(reused);
  EXPECT_EQ(States(), "overdue");
  GateResult failure = At(1, kFail);
  failure.digest = "d2";
  Night(failure);
  EXPECT_THAT(Ask("--json").All<records::FlakyGate>(), IsEmpty());
}

TEST_F(History, ModelsOfCardWithOneComputeCapabilityAreKeptApart) {
  const auto on = [](const char* card, GateResult result, const char* digest = "d1") {
    result.card = card;
    result.compute = "9.0";
    result.digest = digest;
    return result;
  };
  Night(on("H100", At(40, kFail)), on("H200", At(3, kPass)));
  EXPECT_THAT(Ask(), AllOf(Exits(0, "gate g failed on H100"), Not(Exits(0, "flaky"))));
  EXPECT_EQ(Latest(), kFail);
  Night(on("H200", At(2, kPass), "d2"));
  EXPECT_EQ(Latest(), kPass);
  Night(on("H100", At(5, kFail)));
  EXPECT_EQ(Latest(), kFail);
  Night(on("H100", At(4, kPass)));
  EXPECT_EQ(Latest(), kPass);
  EXPECT_THAT(Ask(), Exits(0, "passed 1 time and failed 2 times on the same inputs on H100"));
}

TEST_F(History, OnlyALaterPassAnswersAFailure) {
  GateResult same_moment = At(5, kPass);
  Night(same_moment);
  same_moment.verdict = kFail;
  Night(same_moment);
  EXPECT_EQ(Latest(), kFail);
  EXPECT_THAT(Ask(), Exits(0, "flaky: g"));
  Night(At(4, kNotMeasured), At(-24, kPass));
  EXPECT_EQ(Latest(), kFail);
  Night(At(3, kPass));
  EXPECT_EQ(Latest(), kPass);
  Night(At(-24, kFail));
  EXPECT_EQ(Latest(), kFail);
}

TEST_F(History, BadInputIsNamedAndLosesNothing) {
  EXPECT_THAT(Ask(), Exits(2, "past"));
  Night(At(1, kPass), At(2, kPass));
  EXPECT_THAT(Ask("--out $OUTSIDE/past/1.jsonl"), Exits(2, "would overwrite"));
  Must("truncate -s -9 $OUTSIDE/past/1.jsonl");
  EXPECT_THAT(Ask(), Exits(0, "1.jsonl:2: "));
  EXPECT_THAT(Ask("--lane b"), Exits(2, "unknown lane"));
  for (const char* key : {"max_age = 36", "max_age = '0h'", "max_age = '2m'", "max_age = '1.5d'", "probes = ['']",
                          "probes = ['h2d', 'h2d']"}) {
    Lanes(std::string("[lane.a]\n") + key);
    EXPECT_THAT(Ask(), Exits(2, "assay.toml:11: ")) << key;
  }
}

}  // namespace
}  // namespace assay::test
