// However a command ends, the files that it was to leave results in do not read as a pass unless it passed.
#include "gates/harness/support.h"
#include "records/test_kinds.h"
#include "records/unfinished_run.h"

namespace assay::test {
namespace {

class ResultFiles : public InProject {
 public:
  void SetUp() override {
    env["OUT"] = outside() / "out.jsonl";
    Gate(Plain("grep -q 1 v; echo ok") + "[gate.last]\n" + Plain("eval \"${THEN-}\"; echo ok") +
         "[lane.l]\ngates = ['g', 'last']\nmax_age = '1d'");
    Write("v", "1\n");
    Commit();
    WriteMutant(*this, "m", "echo 2 >v");
  }

  // Whether the file holds records, and no verdict but pass.
  bool ReadsAsPass(const std::string& file = "$OUT") const {
    return Run(fmt::format(R"sh(test -s {0} && ! grep -qE '"verdict":"(fail|not_measured)"' {0})sh", file)).code == 0;
  }

  Ran Records() const { return Run("cat $OUT"); }

  // Starts the command, and signals it once the first gate has passed.
  void Stop(const std::string& command, const std::string& signal) const {
    Run(
        fmt::format("rm -f $OUT; set -m; THEN='sleep 200' assay {} -j1 --out $OUT >/dev/null &\n"
                    "await grep -qs '\"verdict\":\"pass\"' $OUT; kill -{} $!; wait $!",
                    command, signal));
  }
};

TEST_F(ResultFiles, AFinishedFileHoldsTheRecordsOfJsonAndNothingElse) {
  for (const char* command : {"run", "mutate", "nightly l"}) {
    const std::string printed = Must(fmt::format("assay {} --json --out $OUT", command));
    EXPECT_EQ(Records().out, printed) << command;
    EXPECT_TRUE(ReadsAsPass()) << command;
  }
}

TEST_F(ResultFiles, AKilledOrInterruptedRunKeepsItsResultsAndIsNoPass) {
  for (const char* signal : {"KILL", "INT"}) {
    Stop("run", signal);
    EXPECT_EQ(Records().Only<records::UnfinishedRun>().command, "run") << signal;
    EXPECT_EQ(Said(Records().All<GateResult>().at(0)), "pass") << signal;
    EXPECT_FALSE(ReadsAsPass()) << signal;
    EXPECT_THAT(Run("assay records validate $OUT"), Exits(0, "all valid"));
  }
}

TEST_F(ResultFiles, AKilledShardIsCancelled) {
  Stop("nightly l", "KILL");
  EXPECT_THAT(Run("assay merge $OUT"), Exits(3, "shard 1 is cancelled"));
  EXPECT_THAT(Run("assay history $OUT"), Exits(1, "gate last was never measured"));
}

TEST_F(ResultFiles, ARefusalBeforeAnythingRanLeavesNoEarlierPass) {
  for (const char* command : {"run misspelt", "run --misspelt", "run -j0", "run --", "mutate misspelt", "prove",
                              "nightly misspelt", "probe misspelt", "kernels absent"}) {
    Must("assay run --out $OUT");
    const std::vector<std::string_view> words = Split(command, ' ');
    const std::string rest = std::string(command).substr(words.front().size());
    EXPECT_EQ(Run(fmt::format("assay {} --out=$OUT {}", words.front(), rest)).code, 2) << command;
    EXPECT_EQ(Records().Only<records::UnfinishedRun>().command, words.front());
    EXPECT_THAT(Records().All<GateResult>(), IsEmpty()) << command;
  }
}

TEST_F(ResultFiles, ARunThatIsKilledBeforeItReadsItsConfigLeavesNoEarlierPass) {
  Must("assay run --out $OUT; rm assay.toml; mkfifo assay.toml");
  Run("assay run --out $OUT & timeout 30 bash -c \"exec 3>assay.toml; kill -KILL $!\"; wait");
  EXPECT_FALSE(ReadsAsPass());
}

TEST_F(ResultFiles, TheRecordsOfAUsersProbeAreKnownHoweverTheyAreSpelt) {
  Write(outside() / "out.jsonl", R"({"version": 1, "kind": "witness", "when": "before"})");
  EXPECT_EQ(Run("assay probe misspelt --out $OUT").code, 2);
  EXPECT_EQ(Records().Only<records::UnfinishedRun>().command, "probe");
}

TEST_F(ResultFiles, ABadConfigLeavesNoEarlierPassInAnyFormat) {
  Must("assay nightly l --out $OUTSIDE/s/1.jsonl");
  const std::string commands =
      "assay run --out $OUT --junit $OUTSIDE/run.xml\n"
      "assay merge $OUTSIDE/s --out $OUTSIDE/s/merged.jsonl --junit $OUTSIDE/merge.xml\n"
      "assay history $OUTSIDE/s --out $OUTSIDE/lanes.jsonl\n";
  Must(commands);
  Run("cp assay.toml $OUTSIDE/good; echo '[' >>assay.toml\n" + commands + "cp $OUTSIDE/good assay.toml");
  for (const char* file : {"$OUT", "$OUTSIDE/s/merged.jsonl", "$OUTSIDE/lanes.jsonl"}) {
    EXPECT_FALSE(ReadsAsPass(file)) << file;
  }
  for (const char* file : {"run.xml", "merge.xml"}) {
    EXPECT_THAT(ReadFile(outside() / file), HasSubstr(R"(errors="1")")) << file;
  }
  Must(commands);
  EXPECT_TRUE(ReadsAsPass("$OUTSIDE/s/merged.jsonl"));
}

TEST_F(ResultFiles, AMistypedFlagLeavesNoEarlierXmlStatementOrMutationReport) {
  Must("assay run --junit $OUTSIDE/xml; ! assay run --junit $OUTSIDE/xml --misspelt");
  EXPECT_THAT(ReadFile(outside() / "xml"), HasSubstr(R"(errors="1")"));

  MakeEvidence();
  Must("git add -A; git commit -qm mutant; assay verify $OUTSIDE/body --in-toto $OUTSIDE/statement || true");
  ASSERT_THAT(ReadFile(outside() / "statement"), HasSubstr("in-toto.io"));
  EXPECT_EQ(Run("assay verify $OUTSIDE/body --in-toto $OUTSIDE/statement --misspelt").code, 2);
  EXPECT_EQ(ReadFile(outside() / "statement"), "");

  Write(outside() / "report", R"({"kind":"elements","schemaVersion":"2"})");
  EXPECT_EQ(Run("assay mutate --generate --report $OUTSIDE/report --gate misspelt").code, 2);
  EXPECT_EQ(ReadFile(outside() / "report"), "");
}

TEST_F(ResultFiles, ARefusalAfterTheLastResultLeavesNoPass) {
  Must("assay nightly l --out $OUTSIDE/s/1.jsonl; touch $OUTSIDE/no-folder");
  EXPECT_EQ(Run("assay merge $OUTSIDE/s --out $OUT --keep $OUTSIDE/no-folder/past").code, 2);
  EXPECT_FALSE(ReadsAsPass());
}

TEST_F(ResultFiles, WithNoRoomToWriteNoEarlierPassIsLeft) {
  for (const char* before : {"", "trap '' XFSZ;"}) {
    Must("assay run --out $OUT");
    EXPECT_NE(Run(fmt::format("{} ulimit -c 0 -f 0; assay run --out $OUT", before)).code, 0);
    EXPECT_FALSE(ReadsAsPass()) << before;
  }
}

TEST_F(ResultFiles, ARefusalOverwritesNeitherAnotherFileNorAnInput) {
  Must("assay nightly l --out $OUTSIDE/s/1.jsonl; echo mine >$OUTSIDE/notes; assay run --out $OUT");
  const std::string contents = "cat $OUTSIDE/s/1.jsonl $OUTSIDE/notes $OUT";
  const std::string before = Must(contents);
  for (const char* command :
       {"run misspelt --out $OUTSIDE/notes", "run misspelt --junit $OUTSIDE/notes",
        "merge $OUTSIDE/s --out $OUTSIDE/s/1.jsonl", "history $OUTSIDE/s --out $OUTSIDE/s/1.jsonl",
        "mutate --generate --run-plan $OUT --out $OUT", "kernels $OUTSIDE/notes --out $OUTSIDE/notes",
        "probe own --file=$OUT --out $OUT", "run --misspelt -- echo --out $OUT"}) {
    EXPECT_EQ(Run(fmt::format("assay {}", command)).code, 2) << command;
    EXPECT_EQ(Must(contents), before) << command;
  }
  Must("assay run --help --out $OUT");
  EXPECT_EQ(Must(contents), before);
}

TEST_F(ResultFiles, AFileThatAGateRemovesComesBackWhole) {
  Must("THEN='await grep -qs gate_result $OUT; rm $OUT' assay run -j1 --out $OUT");
  EXPECT_EQ(Records().All<GateResult>().size(), 2U);
  EXPECT_TRUE(ReadsAsPass());
}

TEST_F(ResultFiles, PipesAndOurOwnOutputGetTheSameRecords) {
  for (const char* script : {"assay run --out /dev/stdout | cat >$OUT", "assay run --out /dev/stdout >$OUT",
                             "assay run --out >(cat >$OUT); wait $!",
                             "mkfifo $OUTSIDE/pipe; cat $OUTSIDE/pipe >$OUT & assay run --out $OUTSIDE/pipe; wait"}) {
    Must(fmt::format("rm -f $OUT; {}", script));
    EXPECT_EQ(Must("grep -o '^{\"kind\":\"[a-z_]*' $OUT | cut -c10-"), "gate_result\ngate_result\n") << script;
  }
  Run("assay run --shard 3/2 --out /dev/fd/5 5>>$OUT");
  EXPECT_EQ(Must("grep -c gate_result $OUT"), "2\n");
  EXPECT_FALSE(ReadsAsPass());
}

TEST_F(ResultFiles, AGateThatIsRefusedForItsInputsLeavesTheOthersToRun) {
  Gate("inputs = ['assay.toml']\n" + Plain("cat v; echo ok") + "[gate.last]\n" + Plain("echo ok"));
  EXPECT_THAT(Run("assay run -j1 --out $OUT"), Exits(2, "gate 'g' reads or is built from v"));
  EXPECT_EQ(Records().Only<GateResult>().gate, "last");
  EXPECT_FALSE(ReadsAsPass());
  EXPECT_TRUE(RunGate("last --changed").reused);
}

class TestResults : public InProject {
 public:
  void Choose(const std::string& filter, const std::string& then = "true") const {
    Gate(fmt::format("command = \"sample_gtest --gtest_filter={}; {}\"\nrunner = 'gtest'\n[lane.l]\ngates = ['g']",
                     filter, then));
  }

  // As "GATE TEST OUTCOME".
  Strings Of(const std::string& script) const {
    Strings tests;
    for (const auto& test : Run(script).All<records::TestResult>()) {
      tests.push_back(fmt::format("{} {} {}", test.gate, test.test, Name(test.outcome)));
    }
    return tests;
  }
};

TEST_F(TestResults, EveryCommandThatJudgesCarriesThem) {
  Choose("Good.One:Bad.Fails:Shy.Skips");
  for (const char* script :
       {"assay run --json", "assay run --out $OUTSIDE/o >&2; cat $OUTSIDE/o",
        "assay nightly l --json | tee $OUTSIDE/shard", "assay merge $OUTSIDE/shard --json",
        "ln -s $(which sample_gtest) $OUTSIDE/g; "
        "assay run --json --runner gtest -- $OUTSIDE/g --gtest_filter=Good.One:Bad.Fails:Shy.Skips",
        "sample_gtest --gtest_filter=Good.One:Bad.Fails:Shy.Skips >g; "
        "assay judge --json --runner gtest --exit-code 1 --log g"}) {
    EXPECT_THAT(Of(script), ElementsAre("g Bad.Fails failed", "g Good.One passed", "g Shy.Skips skipped")) << script;
  }
  EXPECT_THAT(Run("assay records validate $OUTSIDE/shard"), Exits(0, "6 records"));
  EXPECT_THAT(Of("assay evidence --json"), IsEmpty());
}

TEST_F(TestResults, AReusedPassHasThemOrRunsAgain) {
  Choose("Good.*");
  Must("echo 1 >unread; assay run");
  for (const char* change : {"true", "echo 2 >unread", "true"}) {
    const Ran ran = Run(fmt::format("{}; assay run --changed --json", change));
    EXPECT_TRUE(ran.Only<GateResult>().reused);
    EXPECT_EQ(ran.All<records::TestResult>().size(), 2U);
  }
  const Ran damaged = Run("truncate -s -4 .assay/test_results/g/passed/*; assay run --changed --json");
  EXPECT_THAT(damaged.Only<GateResult>().ran_because, HasSubstr("not on record"));
  EXPECT_EQ(damaged.All<records::TestResult>().size(), 2U);
}

TEST_F(TestResults, AGateHandsInNoneAndAWithdrawnRunHasNone) {
  Write("own", records::Write(records::TestResult{.test = "Own", .outcome = records::TestOutcome::kPassed}));
  Choose("Good.One", "cat own >>$ASSAY_RECORDS");
  EXPECT_THAT(Of("assay run --json"), ElementsAre("g Good.One passed"));
  Write("v", "1\n");
  Choose("Good.One", "echo 2 >>v");
  EXPECT_THAT(Said(RunGate()), Is("not_measured"));
  EXPECT_THAT(Of("assay run --json"), IsEmpty());
}

TEST_F(TestResults, AFailureShowsItsAssertionAndACrashTheEndOfTheLog) {
  Choose("Good.*:Bad.Fails");
  for (const char* command : {"assay run", "assay nightly l"}) {
    EXPECT_THAT(Run(command), AllOf(Exits(1, "    Bad.Fails:\n"), Exits(1, "Which is: 2"), Not(Exits(1, "[======"))));
  }
  const GateResult result = RunGate();
  EXPECT_EQ(result.failed, 1);
  EXPECT_THAT(result.assertions, ElementsAre(HasSubstr("Which is: 2")));
  Gate("command = 'sample_gtest --gtest_filter=Bad.Crashes'\nrunner = 'gtest'");
  EXPECT_THAT(Run("assay run"), Exits(1, "| [ RUN      ] Bad.Crashes"));
}

}  // namespace
}  // namespace assay::test
