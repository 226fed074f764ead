// Shards merge to the verdicts of one process, and a shard that is not whole is never a pass.
#include "gates/harness/generated.h"
#include "tools/assay/nightly/merge.h"

namespace assay::test {
namespace {

using records::MergedRun;
using records::ShardPlan;

class Shards : public WithCode {
 public:
  Shards() {
    std::string config =
        Plain(R"(grep -q 1 v; test -z "$BREAK"; echo '{"kind":"speed","version":1}' >>$ASSAY_RECORDS; echo ok)");
    for (const char* name : {"b", "c", "d"}) config += fmt::format("[gate.{}]\n{}", name, Plain("echo ok"));
    Gate(config + "[lane.l]\ngates = ['g', 'b']\nprobes = ['p --to \"$OUTSIDE\"']\n[lane.m]\ngates = ['g', 'b']");
    Write(outside() / "said", Undisturbed("{\"kind\":\"rate\",\"version\":1}\n"));
    Script(outside() / "bin/assay-probe-p",
           R"(test "$2" = "$OUTSIDE" && cat "$2/said" >>$ASSAY_RECORDS; exit ${PROBE:-0})");
    Write("v", "1\n");
    Commit();
  }

  // `shard K/N ARGS...` writes $OUTSIDE/s/K.jsonl.
  void Make(const std::string& script) const {
    Must("shard() { assay \"${@:2}\" --shard $1 --out $OUTSIDE/s/${1%/*}.jsonl || true; }\n" + script);
  }

  // The verdict, the state of each shard, and the gates' verdicts.
  std::string Merging(const std::string& flags = "") const {
    const Ran ran = Run("assay merge --json $OUTSIDE/s " + flags);
    const Verdict verdict = ran.Only<MergedRun>().verdict;
    EXPECT_EQ(ran.code, ExitCode(verdict));
    std::string said = fmt::format("{}:", Name(verdict));
    for (const auto& shard : ran.All<records::ShardStatus>())
      said += fmt::format(" {}={}", shard.shard, Name(shard.state));
    for (const auto& gate : ran.All<GateResult>()) said += fmt::format(" {}={}", gate.gate, Name(gate.verdict).front());
    return said;
  }
};

TEST_F(Shards, WholeShardsPassHoweverTheyWereSaved) {
  Make("shard 1/2 run; shard 2/2 run");
  const std::string whole = "pass: 1=whole 2=whole g=p b=p c=p d=p";
  EXPECT_EQ(Merging("--out $OUTSIDE/s/merged.jsonl"), whole);
  EXPECT_EQ(Merging("--out $OUTSIDE/s/merged.jsonl"), whole);
  EXPECT_THAT(Run("assay merge $OUTSIDE/s --out $OUTSIDE/s/1.jsonl"), Exits(2, "would overwrite the shard"));
  Must(
      R"(cd $OUTSIDE/s; (printf '\xEF\xBB\xBF'; cat 2.jsonl; echo; cat 1.jsonl) | sed 's/$/\r/' >../x; rm *; mv ../x x.jsonl)");
  EXPECT_EQ(Merging(), whole);
}

TEST_F(Shards, OneContentMergesAtDifferentCommitsAndTheRunNamesTheOneThatHoldsIt) {
  Make("echo 11 >v; shard 1/2 run; git commit -qam more; shard 2/2 run");
  const ShardPlan first = Run("cat $OUTSIDE/s/1.jsonl").Only<ShardPlan>();
  EXPECT_EQ(first.commit + "\n", Must("git rev-parse HEAD~"));
  EXPECT_TRUE(first.uncommitted);
  const MergedRun run = Run("assay merge --json $OUTSIDE/s").Only<MergedRun>();
  EXPECT_EQ(run.verdict, Verdict::kPass);
  EXPECT_EQ(run.commit + "\n", Must("git rev-parse HEAD"));
  EXPECT_FALSE(run.uncommitted);
}

TEST_F(Shards, AKeptFailureSaysSinceWhenAndAnUnreadablePastLosesNoRun) {
  const std::string keep = "assay merge $OUTSIDE/s --keep $OUTSIDE/past";
  Make("shard 1/1 run; " + keep + "; BREAK=1 shard 1/1 run");
  EXPECT_THAT(Run(keep), Exits(1, "The same inputs both passed and failed"));
  EXPECT_EQ(Must("cat $OUTSIDE/past/* | grep -c failing_since"), "1\n");
  Must(R"(printf '\xFF\xFE{\0' >$OUTSIDE/past/utf16.jsonl)");
  EXPECT_THAT(Run(keep), AllOf(Exits(1, "cannot say when the failures began"), Exits(1, "kept in")));
}

TEST_F(Shards, AMissingShardIsNotMeasuredAndAFailureOutranksIt) {
  EXPECT_EQ(Merging(), "not_measured:");
  Make("shard 1/2 run");
  EXPECT_EQ(Merging(), "not_measured: 1=whole 2=missing g=p b=n c=p d=n");
  Make("BREAK=1 shard 1/2 run");
  EXPECT_EQ(Merging(), "fail: 1=whole 2=missing g=f b=n c=p d=n");
  Make("for k in 1 2 3 4; do shard $k/5 run; done");
  EXPECT_THAT(Merging(), Is("not_measured", "5=missing g=p b=p c=p d=p"));
  Make("shard 5/5 run");
  EXPECT_THAT(Merging(), Is("pass"));
}

TEST_F(Shards, ARepeatedShardHidesNoFailure) {
  Make("shard 1/2 run; shard 2/2 run; cp $OUTSIDE/s/{1,0}.jsonl");
  EXPECT_EQ(Merging(), "not_measured: 1=repeated 1=repeated 2=whole g=n b=p c=n d=p");
  Make("BREAK=1 shard 1/2 run");
  EXPECT_THAT(Merging(), Is("fail", "g=f"));
}

TEST_F(Shards, AFailureOnTheRunsContentCountsThoughItsShardIsForeign) {
  Make("BREAK=1 shard 1/3 run; mv $OUTSIDE/s/{1,3}.jsonl; shard 1/2 run; shard 2/2 run");
  EXPECT_EQ(Merging(), "fail: 1=whole 1=foreign 2=whole g=f b=p c=p d=p");
  Make("rm $OUTSIDE/s/3.jsonl; touch new; BREAK=1 shard 1/3 run; rm new; mv $OUTSIDE/s/{1,3}.jsonl; shard 1/2 run");
  EXPECT_EQ(Merging(), "not_measured: 1=whole 1=foreign 2=whole g=p b=p c=p d=p");
}

TEST_F(Shards, AnUnfinishedShardIsCancelledAndItsFailureCounts) {
  Make("shard 1/2 run; shard 2/2 run; shard 2/2 run misspelt");
  EXPECT_EQ(Merging(), "not_measured: 0=cancelled 1=whole 2=missing g=p b=n c=p d=n");
  Make("cp $OUTSIDE/{s/2.jsonl,unfinished}; (cd $OUTSIDE/s; cat 1.jsonl >>2.jsonl; mv {2,1}.jsonl); shard 2/2 run");
  EXPECT_EQ(Merging(), "not_measured: 1=cancelled 2=whole g=p b=p c=p d=p");
  Make("BREAK=1 shard 1/2 run; cd $OUTSIDE; cat unfinished s/1.jsonl >joined; mv joined s/1.jsonl");
  EXPECT_EQ(Merging(), "fail: 1=cancelled 2=whole g=f b=p c=p d=p");
}

TEST_F(Shards, ARefusedMergeLeavesNoEarlierPass) {
  Make("shard 1/1 run; assay merge $OUTSIDE/s --out $OUTSIDE/merged");
  EXPECT_EQ(Run("assay merge $OUTSIDE/s --out $OUTSIDE/merged --lane misspelt").code, 2);
  EXPECT_EQ(Run("cat $OUTSIDE/merged").Only<MergedRun>().verdict, Verdict::kNotMeasured);
}

TEST_F(Shards, AShardOfAnythingElseIsForeign) {
  Make("shard 1/3 run --run-id 7; shard 2/3 run --run-id 7");
  Write(outside() / "times", records::Write(GateResult{.gate = "d", .verdict = Verdict::kPass, .seconds = 9}) + "\n" +
                                 records::Write(GateResult{.gate = "b", .verdict = Verdict::kPass, .seconds = 1}));
  for (const auto& [third, reason] : std::vector<std::pair<std::string, std::string>>{
           {"shard 3/3 run --run-id 6", "of the run '6', not '7'"},
           {"shard 3/3 run --run-id 7 --times $OUTSIDE/times", "the same --times"},
           {"shard 3/4 run --run-id 7", "one of 4 shards"},
           {"shard 3/3 run --run-id 7 b c d", "other work"},
           {"touch new; shard 3/3 run --run-id 7; rm new", "other content"},
           {"shard 3/3 nightly m --run-id 7", "of the lane 'm'"},
           {"assay run c --out $OUTSIDE/s/3.jsonl", "no shard_plan"},
           {"assay merge $OUTSIDE/s/[12].jsonl --out $OUTSIDE/s/3.jsonl || true", "a merge, not a shard"}}) {
    Make(third);
    EXPECT_THAT(Merging(), AllOf(Is("not_measured", "=foreign"), HasSubstr("3=missing"), HasSubstr("c=n"))) << third;
    EXPECT_THAT(Run("assay merge $OUTSIDE/s"), Exits(3, reason));
  }
  Make("shard 3/3 run --run-id 7");
  EXPECT_THAT(Merging("--run-id 7"), Is("pass"));
  EXPECT_EQ(Merging("--run-id 8"), "not_measured: 1=foreign 2=foreign 3=foreign");
  EXPECT_EQ(Merging("--lane l"), "not_measured: 1=foreign 2=foreign 3=foreign");
}

TEST_F(Shards, NoCutOfAShardPassesNorOneThatLacksAResult) {
  Make("shard 1/1 run g b");
  const std::string text = ReadFile(outside() / "s/1.jsonl");
  const auto verdict = [](const std::string& cut) { return Merge({ParseRecordFile("f", cut)}, {}, 1).run.verdict; };
  ASSERT_EQ(verdict(text), Verdict::kPass);
  for (std::size_t size = 0; size + 1 < text.size(); ++size)
    ASSERT_EQ(verdict(text.substr(0, size)), Verdict::kNotMeasured) << size;
  for (const std::string_view line : Split(text, '\n')) {
    const std::string own(line);
    EXPECT_EQ(verdict(ReplaceAll(text, own, own.substr(0, 20))), Verdict::kNotMeasured) << line;
    if (Contains(line, R"("kind":"speed")")) continue;
    EXPECT_EQ(verdict(ReplaceAll(text, own, "")), Verdict::kNotMeasured) << line;
    EXPECT_EQ(verdict(ReplaceAll(text, own, fmt::format("{0}\n{0}", line))), Verdict::kNotMeasured) << line;
  }
  for (const auto& [from, to] : {std::pair{R"("owners":[1,1])", R"("owners":[1,2])"},
                                 {R"("owners":[1,1])", R"("owners":[1])"},
                                 {R"("shards":1)", R"("shards":999999999999)"},
                                 {R"("exit_code":0,"interrupted")", R"("exit_code":70,"interrupted")"},
                                 {R"("interrupted":false)", R"("interrupted":true)"}})
    EXPECT_EQ(verdict(ReplaceAll(text, from, to)), Verdict::kNotMeasured) << to;
}

TEST_F(Shards, ASchedulersSignalThatReachesTheGateFirstIsNoFailureAndNoKill) {
  Gate("runner = 'plain'\npass_line = '^ok'\ncommand = ['./gate']");
  Script("gate", "grep -q 1 v && echo ok && exit; echo $$ >$OUTSIDE/pid; exec sleep 200");
  WriteMutant(*this, "m", "echo 2 >v");
  const std::string cancel =
      " --shard 1/1 --out $OUTSIDE/s/1.jsonl & await test -s $OUTSIDE/pid; gate=$(<$OUTSIDE/pid); rm $OUTSIDE/pid\n"
      "kill $gate; await test ! -e /proc/$gate; sleep 0.05; kill $!; wait";
  Run("assay mutate" + cancel);
  EXPECT_EQ(Outcomes(Run("assay merge --json $OUTSIDE/s")), "m=not_measured");
  Run("echo 2 >v; assay run" + cancel);
  EXPECT_EQ(Merging(), "not_measured: 1=cancelled g=n");
  Gate(Plain("kill $$"));
  EXPECT_THAT(Said(RunGate()), Is("fail", "signal 15"));
}

TEST_F(Shards, ALanesShardsFromOtherCheckoutsBecomeEvidenceHere) {
  WriteMutant(*this, "two", "echo 2 >v");
  Replace("assay.toml", "[gate.g]", "[evidence]\nrequire = ['g']\nrequire_mutants = true\n[gate.g]");
  Commit();
  Make("for k in 1 2; do git clone -q . $OUTSIDE/$k; (cd $OUTSIDE/$k; shard $k/2 nightly l); done");
  EXPECT_THAT(Run("cp -r $OUTSIDE/s here; assay merge here --lane l --keep past"),
              Exits(0, "4 items: 1 killed, 3 pass"));
  EXPECT_THAT(Must("assay evidence --out $OUTSIDE/body; cat $OUTSIDE/body"),
              AllOf(HasSubstr("`speed`"), HasSubstr("`rate`")));
  EXPECT_THAT(Said(Verify()), Is("fresh"));
  EXPECT_THAT(Run("assay records validate past/l/*.jsonl"),
              AllOf(Exits(0, "9 records"), Exits(0, "2 records were not checked"), Exits(0, "kind: rate, speed")));
  EXPECT_THAT(Run("echo 1 >>v; assay merge here; assay evidence 2>&1"), Exits(0, "g is stale"));
}

TEST_F(Shards, ValidatingKnowsEveryKindThatHasASchemaAndPassesNoOtherAlone) {
  for (const std::string& schema : ListFolder(gates::SourceFolder() / "records/schemas")) {
    Write("r", fmt::format(R"({{"kind":"{}","version":999}})", fs::path(schema).stem().string()));
    EXPECT_THAT(Run("assay records validate r"), Exits(2, "r:1: ")) << schema;
  }
  Write("r", R"({"kind":"gate_reslut","version":1})");
  EXPECT_THAT(Run("assay records validate r"), Exits(3, "no such kind: gate_reslut"));
}

TEST_F(Shards, ASecondRunReplacesTheRecordsOfTheFirst) {
  const Ran second = Run("assay run --out o.jsonl >/dev/null; assay run b --out o.jsonl --json");
  EXPECT_EQ(second.Only<GateResult>().gate, "b");
  EXPECT_EQ(Read("o.jsonl"), second.out);
}

TEST_F(Shards, LastNightsShardPassesOnlyAsANamedRun) {
  constexpr std::int64_t kDayUs = 86'400'000'000;
  Make("shard 1/2 run --run-id 7; shard 2/2 run --run-id 7");
  ShardPlan plan = Run("cat $OUTSIDE/s/2.jsonl").Only<ShardPlan>();
  plan.started_us -= kDayUs;
  Write(outside() / "s/2.jsonl", records::Write(plan) + "\n" + Must("tail -n +2 $OUTSIDE/s/2.jsonl"));
  EXPECT_THAT(Run("assay merge $OUTSIDE/s"), Exits(3, "started 24 hours ago"));
  EXPECT_THAT(Merging("--run-id 7"), Is("pass"));
  EXPECT_THAT(Merging("--any-age"), Is("pass"));
}

TEST_F(Shards, FilesLeftFromOtherContentPassOnlyAsANamedRun) {
  Gate(Plain("grep -q 1 v; touch made; echo ok"));
  Make("shard 1/1 run --run-id 7");
  EXPECT_THAT(Merging(), Is("pass"));
  Make("echo 2 >v");  // And the shard for this content never starts.
  EXPECT_THAT(Merging(), Is("not_measured"));
  EXPECT_THAT(Run("assay merge $OUTSIDE/s"), Exits(3, "other content than this checkout's"));
  EXPECT_THAT(Merging("--run-id 7"), Is("pass"));
  EXPECT_EQ(Run("cd $OUTSIDE; assay merge s").code, 0);
}

TEST_F(Shards, GeneratedMutantsMergeToTheCampaignOfOneProcess) {
  Program("c", "int F(int a) { return a + 1; }\n", "int F(int);\nint main(void) { return F(0) != 1; }\n");
  const auto three = [&](const char* first, const char* last) {
    WriteDevicePlan(
        "src/a.c",
        {{"a + 1", first, Form::kRebuild}, {"a + 1", "a +", Form::kRebuild}, {"a + 1", last, Form::kRebuild}});
    Make("for k in 1 2 3; do shard $k/3 mutate --generate --run-plan $OUTSIDE/plan; done");
  };
  three("1 - a", "a - 1");
  const Ran merged = Run("assay merge $OUTSIDE/s --json");
  EXPECT_EQ(merged.code, 1);
  const auto summary = merged.Only<GeneratedSummary>();
  EXPECT_THAT((std::array{summary.survived, summary.not_built, summary.killed}), ElementsAre(1, 1, 1));
  EXPECT_THAT(Run("assay run; assay evidence"), AllOf(Exits(0, "Generated mutants: 1 survived"), Exits(0, "1 - a"),
                                                      Exits(0, "`--run-plan plan`: 1 killed")));
  EXPECT_EQ(Outcomes(merged), Outcomes(Generate("--run-plan $OUTSIDE/plan")));
  EXPECT_EQ(Run("assay merge $OUTSIDE/s/[23].jsonl --json").Only<GeneratedSummary>().not_measured, 1);

  three("a -", "a *");
  EXPECT_THAT(Run("assay merge $OUTSIDE/s"), Exits(3, "no mutant compiles"));
  three("a + 2", "a - 1");
  EXPECT_THAT(Merging(), Is("pass"));
  Must(R"(sed -i '/generated_summary/s/"digest":"/&0/' $OUTSIDE/s/3.jsonl)");
  EXPECT_EQ(Merging(), "not_measured: 1=whole 2=whole 3=missing 3=foreign");
}

TEST_F(Shards, AHistoryThatGrowsWhileSlurmsShardsWaitDividesThemNoDifferently) {
  Write(outside() / "other", records::Write(GateResult{.gate = "d", .verdict = Verdict::kPass, .seconds = 9}) + "\n" +
                                 records::Write(GateResult{.gate = "b", .verdict = Verdict::kPass, .seconds = 1}));
  Script(outside() / "bin/sbatch",
         "shift 4; SLURM_ARRAY_TASK_ID=1 bash \"$@\"; cp $OUTSIDE/other $OUTSIDE/past/other.jsonl\n"
         "SLURM_ARRAY_TASK_ID=2 bash \"$@\"");
  EXPECT_THAT(
      Run(ShellQuote((gates::SourceFolder() / "ci/slurm/submit").native()) + " --history $OUTSIDE/past 2 -- run"),
      Exits(0, "4 items: 4 pass"));
}

TEST_F(Shards, AResultFromAFastClockOutranksNoLaterFailure) {
  Gate(Plain("test -z \"$BREAK\"; echo ok"));
  Make(R"(shard 1/1 run; rm -r .assay; sed -i 's/"finished_us":/&1/' $OUTSIDE/s/1.jsonl; assay merge $OUTSIDE/s)");
  EXPECT_THAT(Run("BREAK=1 assay run; assay evidence"), Exits(0, "| `g` | **fail** |"));
}

TEST_F(Shards, ALaneIsNoBetterThanItsMutantsAndProbes) {
  EXPECT_THAT(Run("PROBE=3 assay nightly l"), Exits(3, "1 not_measured"));
  EXPECT_THAT(Run("PROBE=1 assay nightly l"), Exits(1, "1 fail"));
  Script(outside() / "bin/assay-probe-p", "true");
  EXPECT_THAT(Run("assay nightly l"), Exits(3, "no record"));
  WriteMutant(*this, "harmless", "echo 11 >v");
  Make("shard 1/1 nightly m");
  EXPECT_THAT(Run("assay merge $OUTSIDE/s"), Exits(1, "failed: mutant harmless"));
}

TEST_F(Shards, OnlyTheGivenTimesDecideTheParts) {
  const auto owners = [&](const std::string& flags) {
    return Run("assay run --json --shard 1/2 " + flags).Only<ShardPlan>().owners;
  };
  const auto took = [](const char* gate, double seconds) {
    return records::Write(GateResult{.gate = gate, .verdict = Verdict::kPass, .seconds = seconds}) + "\n";
  };
  Write(outside() / "past/a.jsonl",
        records::Write(MergedRun{.run = "7"}) + "\n" + took("g", 3) + took("b", 2) + took("c", 10) + took("d", 4));
  EXPECT_THAT(owners("--times $OUTSIDE/past"), ElementsAre(2, 2, 1, 2));
  EXPECT_THAT(owners("--times $OUTSIDE/past --run-id 7"), ElementsAre(1, 2, 1, 2));
  EXPECT_THAT(owners(""), ElementsAre(1, 2, 1, 2));
  EXPECT_THAT(Run("assay run --shard 1/2 --times nowhere"), Exits(2, "nowhere"));
  EXPECT_THAT(Run("assay run --times $OUTSIDE/past"), Exits(2, "go with --shard"));
}

}  // namespace
}  // namespace assay::test
