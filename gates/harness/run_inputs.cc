// A result is bound to the inputs that it really ran on.
#include "gates/harness/support.h"

namespace assay::test {
namespace {

using Inputs = InProject;

TEST_F(Inputs, AnEditDuringTheRunVoidsItEvenWhenUndone) {
  Write("a.txt", "1");
  Commit();
  for (const char* edit :
       {"echo 2 >a.txt", "cp -p a.txt $OUTSIDE/a; sleep 0.02; echo 2 >a.txt; cp -p $OUTSIDE/a a.txt", "rm a.txt"}) {
    Gate(Plain(fmt::format("{}; echo ok", edit)));
    EXPECT_THAT(Said(RunGate()), Is("not_measured", "a.txt changed during the run")) << edit;
  }
}

TEST_F(Inputs, AFolderThatIsSwappedAndPutBackVoidsTheRun) {
  Write("src/answer", "FAIL\n");
  Write(outside() / "other/answer", "ok\n");
  Commit();
  const std::string swap = "mv src $OUTSIDE/away; mv $OUTSIDE/other src";
  const std::string back = "mv src $OUTSIDE/other; mv $OUTSIDE/away src";
  const auto voided = Is("not_measured", "src/answer changed during the run");
  Gate(Plain(swap + "; cat src/answer; " + back));
  EXPECT_THAT(Said(RunGate()), voided);

  // Another program does it, while the gate waits.
  Must("mkfifo $OUTSIDE/to $OUTSIDE/from");
  const std::string wait = "echo >$OUTSIDE/to; read -r _ <$OUTSIDE/from";
  const auto on_cue = [](const std::string& step) {
    return "read -r _ <$OUTSIDE/to; " + step + "; echo >$OUTSIDE/from;";
  };
  Script(outside() / "swapper", on_cue(swap) + on_cue(back));
  Gate("timeout = 60\n" + Plain(wait + "; cat src/answer; " + wait));
  EXPECT_THAT(Said(RunGate("", "timeout 60 $OUTSIDE/swapper >/dev/null 2>&1 &")), voided);
}

TEST_F(Inputs, ACleanBuildThatRewritesAnInputIsNotMeasured) {
  Write("made.sh", "echo FAIL\n");
  Write("made.in", "echo ok\n");
  Gate("build = 'cp made.in made.sh'\n" + Plain("sh made.sh"));
  EXPECT_THAT(Said(RunGate("--clean")), Is("not_measured", "made.sh changed during the run"));
  EXPECT_EQ(Said(RunGate("--clean", "cp made.in made.sh;")), "pass");
}

TEST_F(Inputs, WhatARunCreatesIsNamedAndVoidsNothing) {
  Gate("outputs = ['*.log']\n" + Plain("date +%N >x.log; echo 1 >stray; echo ok"));
  Commit();
  const GateResult first = RunGate("--out out.jsonl");
  EXPECT_EQ(Said(first), "pass");
  EXPECT_THAT(first.created, ElementsAre("stray"));
  Must("assay evidence --out $OUTSIDE/body; assay records validate out.jsonl");
  EXPECT_THAT(Said(Verify()), Is("fresh"));
  const GateResult second = RunGate();
  EXPECT_EQ(Said(second), "pass");
  EXPECT_THAT(second.untracked, ElementsAre("stray"));
}

TEST_F(Inputs, OurOwnLogIsNoInput) {
  Gate(Plain("echo ok") + "[gate.h]\n" + Plain("sleep 0.05; echo ok"));
  Commit();
  Must(
      "touch run.log; { await test -e $OUTSIDE/teeing; sleep 0.1; assay run -j1; } | { touch $OUTSIDE/teeing; exec tee "
      "run.log; }");
  EXPECT_THAT(Must("assay evidence --out /dev/stdout | cat"), HasSubstr("evidence: 2 pass"));
}

TEST_F(Inputs, OutsideFilesAreHashedPinnedAndRequired) {
  Write(outside() / "model", "abc");
  Gate("files = ['$MODEL']\n" + Plain("echo ok"));
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "MODEL is not set"));
  EXPECT_THAT(Said(RunGate("", "MODEL=/absent")), Is("not_measured", "absent"));
  const std::string abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  EXPECT_THAT(RunGate("", "MODEL=$OUTSIDE/model").files, ElementsAre(abc + " $MODEL"));
  Gate("files = [{ path = '$OUTSIDE/model', sha256 = '" + abc + "' }]\n" + Plain("echo ok"));
  EXPECT_EQ(Said(RunGate()), "pass");
  Write(outside() / "model", "abd");
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "pins"));
}

TEST_F(Inputs, ADirtySubmoduleAndAnLfsPointerAreNotMeasured) {
  Must(
      "git init -q $OUTSIDE/lib; cd $OUTSIDE/lib; echo 1 >f; git add f; git commit -qm f; cd -; git submodule -q add "
      "$OUTSIDE/lib lib");
  Gate(Plain("echo ok"));
  EXPECT_EQ(Said(RunGate()), "pass");
  EXPECT_THAT(Said(RunGate("", "echo 2 >lib/f;")), Is("not_measured", "lib is dirty"));
  Must("git add -A; git commit -qm lib");
  EXPECT_THAT(Run("assay run --since HEAD"), Exits(3, "lib is dirty"));
  Must("echo 1 >lib/f; echo '*.bin filter=lfs' >.gitattributes");
  Write("w.bin", "version https://git-lfs.github.com/spec/v1\noid sha256:" + std::string(64, 'a') + "\nsize 5\n");
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "git lfs pull"));
}

// PIN(2026-12-31): a new file that the run never looked for is no longer among the conditions.
TEST_F(Inputs, ChangedReusesOnlyAPassUnderTheSameConditions) {
  SetCards(kH100);
  Script("build/t", "echo ok");
  Write(outside() / "model", "1");
  Gate("gpus = 1\nwatch = false\nfiles = ['$OUTSIDE/model']\n" + Plain("build/t; test -z \"${FAIL-}\""));
  EXPECT_FALSE(RunGate("--changed").reused);
  for (const char* change :
       {"echo 2 >$OUTSIDE/model", "echo >>build/t", "sed -i s/580/590/ $OUTSIDE/cards", "! FAIL=1 assay run"}) {
    EXPECT_THAT(Run("assay run --changed"), Exits(0, "reused")) << change;
    Must(change);
    EXPECT_FALSE(RunGate("--changed").reused) << change;
  }
}

TEST_F(Inputs, SinceLanesAndShardsSelect) {
  Must("mkdir a b; echo 1 >a/f; echo 1 >b/f");
  Gate("inputs = ['a/']\n" + Plain("echo ok") + "[gate.h]\ninputs = ['b/']\n" + Plain("echo ok") +
       "[lane.l]\ngates = ['h']\n[lane.none]");
  Commit();
  EXPECT_THAT(Run("assay run --since HEAD"), Exits(0, "nothing to run"));
  EXPECT_EQ(RunGate("--since HEAD", "echo 2 >b/new; cd a;").gate, "h");
  EXPECT_EQ(RunGate("--lane l").gate, "h");
  EXPECT_EQ(RunGate("--shard 1/2").gate + RunGate("--shard 2/2").gate, "gh");
  EXPECT_THAT(Run("assay run --lane none"), Exits(3, "no gate"));
  EXPECT_THAT(Run("assay run --shard 0/2"), Exits(2, "K from 1"));
  EXPECT_THAT(Run("assay run --since nowhere"), Exits(2, "no commit 'nowhere'"));
  EXPECT_THAT(Run("rm -r b; assay run"), Exits(2, "assay.toml:8: the inputs pattern 'b/'"));
}

TEST_F(Inputs, TheUsersIndexRefsAndFilesAreNeverChanged) {
  Gate(Plain("echo ok"));
  Commit();
  Must("echo 1 >staged; git add staged; echo 2 >staged; echo 3 >untracked; touch assay.toml");
  const std::string before = Fingerprint(*this);
  Must("assay run --since HEAD; assay run --clean; assay evidence; assay list; assay audit --base HEAD");
  EXPECT_THAT(Run("assay run --out assay.toml"), Exits(2, "tracked file"));
  EXPECT_EQ(Fingerprint(*this), before);
  EXPECT_THAT(Must("git status --short"), Not(HasSubstr(".assay")));
}

}  // namespace
}  // namespace assay::test
