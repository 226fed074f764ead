// `assay probe` holds the lease and flags a disturbed run; `assay compare` weighs samples.
#include "gates/harness/support.h"
#include "records/probe_kinds.h"

namespace assay::test {
namespace {

using records::Comparison;
using records::Nvread;

std::string BesideAHog(const std::string& command) {
  return "for _ in $(seq $(nproc)) 1 2; do timeout 60 sh -c 'while :; do :; done' >/dev/null & done; " + command +
         "; code=$?; kill $(jobs -p); exit $code";
}

class Probing : public InProject {
 public:
  Probing() { Must("head -c 4000000 /dev/urandom >" + file); }
  ~Probing() override { Run("rm -f " + file + "*"); }

  // In the build folder, since the temporary one may be in memory.
  const std::string file =
      ShellQuote(fmt::format("{}/probing-{}", gates::BinaryFolder().parent_path().native(), getpid()));
  const std::string flags = " --json --arm direct --block-bytes 64KiB --repetitions 5 --seconds 0 --file " + file;
};

TEST_F(Probing, OnlyARunUnderAssayHasTheLeaseAndItsRecordsReachTheEvidence) {
  Gate(Plain("echo ok"));
  EXPECT_FALSE(Run("assay-probe-nvread" + flags).Only<Nvread>().lease);
  const Ran ran = Run("assay probe nvread --out p.jsonl" + flags);
  EXPECT_TRUE(ran.Only<Nvread>().lease);
  EXPECT_EQ(ran.All<records::Witness>().size(), 2U);
  EXPECT_THAT(Run("assay records validate p.jsonl && assay run && assay evidence"), Exits(0, "`nvread` `arm=direct"));
  EXPECT_THAT(Must("echo >new; assay run; assay evidence"), Not(HasSubstr("nvread")));
}

TEST_F(Probing, ItWaitsForAGateThatHoldsACard) {
  SetCards(kH100);
  Gate("gpus = 1\nwatch = false\n" + Plain("touch $OUTSIDE/in; await test -e $OUTSIDE/out; echo ok"));
  EXPECT_THAT(Run("assay run & await test -e $OUTSIDE/in; assay probe nvread --wait 0" + flags +
                  "; code=$?; touch $OUTSIDE/out; wait; exit $code"),
              Exits(3, "card 0 (NVIDIA H100) is held"));
}

TEST_F(Probing, SlipsAndSilenceAreNoPass) {
  EXPECT_THAT(Run("assay probe nvraed"), Exits(2, "did you mean 'nvread'?"));
  EXPECT_THAT(Run("assay probe nvread --repetitions 4 --file " + file), Exits(2, "at least 5 repetitions"));
  EXPECT_THAT(Run("assay probe nvread --help"), Exits(0, "--queue-depth"));
  Script(outside() / "bin/assay-probe-mute", "true");
  EXPECT_THAT(Run("assay probe mute"), Exits(3, "no record"));
}

TEST_F(Probing, ASlipOverwritesNoFile) {
  Write("base", "kept");
  EXPECT_THAT(Run("assay probe nvread --arm drvie --out base"), Exits(2, "unknown arm"));
  EXPECT_THAT(Run("assay probe nvread --file=base --out ./base"), Exits(2, "would overwrite"));
  EXPECT_EQ(Read("base"), "kept");
}

TEST_F(Probing, ARunBesideAHogIsNotMeasured) {
  for (const char* command : {"assay probe nvread", "assay-probe-nvread"}) {
    const Ran ran = Run(BesideAHog(command + flags));
    EXPECT_EQ(ran.code, 3) << command;
    EXPECT_THAT(ran.Only<Nvread>().reason, HasSubstr("disturbed")) << command;
  }
}

// A user's script, which hands in the file `said` and then runs $THEN.
class OwnProbe : public InProject {
 public:
  OwnProbe() {
    Script(outside() / "bin/assay-probe-own", "cat $OUTSIDE/said >>$ASSAY_RECORDS; eval \"${THEN-}\"");
    Gate(Plain("echo ok") + "[lane.l]\ngates = ['g']\nprobes = ['own']\nmax_age = '1d'");
  }

  void Says(const std::string& records) const { Write(outside() / "said", records); }

  static std::string Result(const std::string& arm, const std::string& more = "") {
    return fmt::format(R"({{"kind":"own","version":1,"arm":"{}","samples_ms":[1,1,1,1,1]{}}})", arm, more) + "\n";
  }

  const std::string failed = Result("b", R"(,"verdict":"fail","reason":"wrong bytes")");
};

TEST_F(OwnProbe, ItGetsAFlagThatOnlyGatesKnow) {
  Says(Result("a"));
  Run("THEN='echo \"$@\" >$OUTSIDE/flags' assay probe own --strict");
  EXPECT_THAT(ReadFile(outside() / "flags"), HasSubstr("--strict"));
}

TEST_F(OwnProbe, ItIsWitnessedAndADisturbedRunIsNoMeasurementAnywhere) {
  Says(Result("a"));
  const Ran ran = Run(BesideAHog("assay probe own --json --out $OUTSIDE/p"));
  EXPECT_THAT(ran, Exits(3, "not_measured: disturbed: "));
  ASSERT_EQ(ran.All<records::Witness>().size(), 2U);
  EXPECT_GE(ran.All<records::Witness>()[1].seconds, 0.5);
  EXPECT_THAT(Run("assay compare $OUTSIDE/p $OUTSIDE/p"), Exits(3, "not_measured: disturbed"));
  EXPECT_THAT(Run("assay run && assay evidence"), Exits(0, "verdict=not_measured"));
}

TEST_F(OwnProbe, ItsOwnWitnessesDecideForWhatTheyEnclose) {
  const std::string said = Undisturbed(Result("a") + Result("b", R"(,"verdict":"pass")"));
  Says(said);
  const Ran ran = Run(BesideAHog("THEN='sleep 0.6' assay probe own --json"));
  EXPECT_EQ(ran.code, 0) << ran;
  EXPECT_EQ(ran.out, said);
  Says(said + Result("c"));
  EXPECT_THAT(Run(BesideAHog("assay probe own")), Exits(3, "disturbed"));
  Says(said + records::Write(records::Witness{.card_processes = 2}));
  EXPECT_THAT(Run("assay probe own"), Exits(3, "another program was on the card"));
  Says(Undisturbed(""));
  EXPECT_THAT(Run("assay probe own"), Exits(3, "no record of a result"));
}

TEST_F(OwnProbe, ItIsNoBetterThanItsWorstRecordOrItsExitCode) {
  const std::string skipped = Result("a", R"(,"verdict":"not_measured","reason":"no drive")");
  Says(Undisturbed(skipped));
  EXPECT_THAT(Run("assay probe own"), Exits(3, "not_measured: no drive"));
  EXPECT_EQ(Run("THEN='exit 1' assay probe own").code, 1);
  Says(Undisturbed(Result("a", R"(,"verdict":"FAILED")")));
  EXPECT_THAT(Run("assay probe own"), Exits(3, "the verdict 'FAILED' is not pass"));
  Says(Undisturbed(ReplaceAll(Result("a"), "1,1,1,1,1", "")));
  EXPECT_THAT(Run("assay probe own"), Exits(3, "it has no samples"));
  Says(Undisturbed(skipped + failed + Result("c")));
  for (const char* command : {"assay probe own", "THEN='exit 3' assay probe own", "assay nightly l"})
    EXPECT_THAT(Run(command), Exits(1, "wrong bytes")) << command;
}

TEST_F(OwnProbe, ABadEndingReachesTheRecordsUnlessOneAccountsForIt) {
  Says(Undisturbed(Result("a")));
  Must("assay probe own --out $OUTSIDE/base");
  for (const auto& [then, code] : {std::pair("exit 1", 1), {"exit 2", 2}, {"exit 3", 3}, {"kill -KILL $$", 1}}) {
    EXPECT_EQ(Run(fmt::format("THEN='{}' assay probe own --out $OUTSIDE/new", then)).code, code) << then;
    EXPECT_THAT(Run("assay compare $OUTSIDE/base $OUTSIDE/new"), Exits(3, "the probe ended with")) << then;
  }
  Says(Undisturbed(Result("a") + failed));
  EXPECT_THAT(Run("THEN='exit 1' assay probe own --json"), Exits(1, Result("a")));
}

TEST_F(OwnProbe, AFailureWithNoRecordLeavesNoOldFigureAndMakesNoLaneRecent) {
  Says(Undisturbed(Result("a")));
  EXPECT_THAT(Run("assay run; assay probe own --out $OUTSIDE/p; assay evidence"), Exits(0, "`own`"));
  Says("");
  env["THEN"] = "exit 1";
  EXPECT_EQ(Run("assay probe own --out $OUTSIDE/p").code, 1);
  EXPECT_THAT(Run("assay compare $OUTSIDE/p $OUTSIDE/p"), Exits(2, "no samples"));
  EXPECT_THAT(Must("assay evidence"), Not(HasSubstr("`own`")));
  EXPECT_THAT(Run("assay nightly l --out $OUTSIDE/past/1.jsonl; assay history $OUTSIDE/past"),
              Exits(1, "probe own was never measured"));
}

TEST_F(OwnProbe, ABadLineIsNamedAndLosesNothingElse) {
  Says(Undisturbed(Result("a") + Result("b", R"(,"error":NaN)")));
  EXPECT_THAT(Run("assay probe own"), Exits(3, "line 3 of the probe's records"));
  EXPECT_THAT(Run("THEN='echo logits differ; exit 1' assay probe own --out $OUTSIDE/p"),
              AllOf(Exits(1, "logits differ"), Exits(1, "line 3")));
  EXPECT_THAT(ReadFile(outside() / "p"), HasSubstr(R"("verdict":"fail")"));
}

TEST_F(OwnProbe, FiguresDoNotSpeakForWhatWasEditedMeanwhile) {
  Says(Undisturbed(Result("a")));
  Write("kernel.cu", "1");
  EXPECT_THAT(Run("THEN='echo 2 >kernel.cu' assay probe own"), Exits(0, "kernel.cu changed during the run"));
  EXPECT_THAT(Must("assay run; assay evidence"), Not(HasSubstr("`own`")));
}

TEST_F(OwnProbe, AFlagThatLooksLikeHelpHidesNoFailure) {
  Says("");
  env["THEN"] = "echo cannot connect >&2; exit 1";
  EXPECT_THAT(Run("assay probe own -h somewhere"), Exits(1, "cannot connect"));
  EXPECT_THAT(Run("assay probe own --help"), Exits(2, "cannot connect"));
}

class Compare : public InProject {
 public:
  void Records(const std::string& name, double ms, double spread = 0.002, const std::string& driver = "580") {
    records::H2dCopy copy;
    copy.arm = "pinned";
    copy.verdict = Verdict::kPass;
    copy.driver = driver;
    for (int i = 0; i < 30; ++i) copy.samples_ms.push_back(ms * (1 + spread * (i * 7 % 11)));
    Write(name, "\xEF\xBB\xBF" + records::Write(records::Witness()) + "\r\n" + records::Write(copy) + "\r\n");
  }
};

TEST_F(Compare, EachChangeHasItsExitCode) {
  Records("base", 10);
  for (const auto& [ms, spread, code, word] : {std::tuple(10.0, 0.002, 0, "same"),
                                               {9, 0.002, 0, "faster"},
                                               {11, 0.002, 1, "slower"},
                                               {5, 0.2, 3, "inconclusive"}}) {
    Records("new", ms, spread);
    EXPECT_THAT(Run("assay compare base new"), Exits(code, word));
  }
  Records("new", 11);
  EXPECT_NEAR(Run("assay compare --json base new").Only<Comparison>().ratio, 1.1, 1e-9);
  EXPECT_THAT(Run("assay compare base new --threshold 20"), Exits(0, "same"));
}

TEST_F(Compare, UnlikeOrUnmeasuredRunsAreNeverTheSame) {
  Records("base", 10);
  Records("new", 10, 0.002, "590");
  EXPECT_THAT(Run("assay compare base new"), Exits(2, "driver is \"580\" in the base and \"590\""));
  EXPECT_THAT(Run("sed 's/\"pass\"/\"not_measured\"/' base >new; assay compare base new"),
              Exits(3, "in the new run, not_measured"));
  EXPECT_THAT(Run("sed s/pinned/staged/ base >new; assay compare base new"), Exits(3, "the new run lacks it"));
  Write("lost", R"({"kind":"own","version":1,"arm":"q8","verdict":"fail","reason":"out of memory"})");
  EXPECT_THAT(Run("cat base lost >new; assay compare new new"), Exits(3, "fail: out of memory"));
  EXPECT_THAT(Run("cat base >new; tail -1 base >>new; assay compare base new"), Exits(2, "comes twice"));
  EXPECT_THAT(Run("assay compare base /dev/null"), Exits(2, "no samples"));
}

TEST_F(Compare, ReadsWhatGoogleBenchmarkWrites) {
  const std::string bench = "sample_benchmark --benchmark_format=json ";
  Must(bench + "--benchmark_repetitions=6 >base; SAMPLE_MS=2 " + bench + "--benchmark_repetitions=6 >new; " + bench +
       ">once");
  const Ran ran = Run("assay compare --json base new");
  EXPECT_EQ(ran.code, 1);
  ASSERT_EQ(ran.All<Comparison>().size(), 2U) << ran;
  EXPECT_THAT(ran.All<Comparison>()[0].reason, HasSubstr("skipped: no card"));
  EXPECT_NEAR(ran.All<Comparison>()[1].new_ms, 2, 1e-9);
  EXPECT_THAT(Run("assay compare base once"), Exits(2, "at least 5 repetitions"));
}

TEST_F(Compare, RunTakesTurnsUnderTheLeaseAndTimesNoFailure) {
  const Ran ran =
      Run("assay compare --json --repetitions 5 --seconds 0 --run 'printf a$ASSAY_LEASE >>order' 'printf b >>order'");
  EXPECT_GT(ran.Only<Comparison>().ratio, 0);
  EXPECT_THAT(Read("order"), StartsWith("a1bba1a1bba1a1bba1a1b"));
  EXPECT_THAT(Run("assay compare --run true false"), Exits(2, "`false` failed"));
}

}  // namespace
}  // namespace assay::test
