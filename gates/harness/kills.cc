// Claim: a mutant is killed, and a change is proved, only by a failure that the change itself causes.
#include "gates/harness/support.h"

namespace assay::test {
namespace {

// Each run of the gate adds a line to $OUTSIDE/runs, and has its number in $n. The baseline is the first.
class Kills : public InProject {
 protected:
  Kills() { Write("v", "1\n"); }

  void CountedGate(const std::string& script, const std::string& keys = "") const {
    Gate(Plain("echo >>$OUTSIDE/runs; n=$(wc -l <$OUTSIDE/runs); " + script + "; echo ok") + keys);
    fs::remove(outside() / "runs");
  }

  std::string Mutate(const std::string& flags = "-j1") const { return Outcomes(Run("assay mutate --json " + flags)); }
};

TEST_F(Kills, OneChanceFailureOrAnOutsideSigkillIsNoKill) {
  WriteMutant(*this, "m", "echo 11 >v");
  for (const char* chance : {"test $n != 2", "test $n != 2 || kill -KILL $$"}) {
    CountedGate(chance);
    EXPECT_EQ(Mutate(), "m=survived") << chance;
  }
}

TEST_F(Kills, AnOutageIsNoKillAndSatisfiesNoRequirement) {
  WriteMutant(*this, "m", "echo 11 >v");
  for (const char* outage : {"test $n = 1 -o $n -gt 3", "test $n = 1 -o $n -gt 3 || echo data >/dev/full"}) {
    CountedGate(outage, "[evidence]\nrequire_mutants = true");
    Commit();
    EXPECT_EQ(Mutate(), "m=not_measured") << outage;
    MakeEvidence();
    EXPECT_THAT(Said(Verify()), Is("missing", "mutants m")) << outage;
    EXPECT_EQ(Mutate(), "m=survived") << outage;
  }
}

TEST_F(Kills, AGateThatTripsOverItsOwnLastRunKillsNothing) {
  WriteMutant(*this, "m", "echo 11 >v");
  Gate(Plain("mkdir $OUTSIDE/row || { rmdir $OUTSIDE/row; false; }; echo ok"));
  EXPECT_EQ(Mutate(), "m=not_measured");
  Write("Makefile", "test:\n\tmkdir out && echo ok\n");
  Gate(Plain("make test"));
  EXPECT_EQ(Mutate(), "m=survived");
}

// The first run of each mutant waits for the other's, so that both want the lock at once.
TEST_F(Kills, TwoWorkersThatClashKillNothing) {
  Gate(Plain("test $(<v) != 1 || { echo ok; exit; }; got=1; mkdir $OUTSIDE/port || got=0\n"
             "touch $OUTSIDE/met$(<v); await test -e $OUTSIDE/met2 -a -e $OUTSIDE/met3\n"
             "test $got = 1; rmdir $OUTSIDE/port; echo ok") +
       "build = 'test $(<v) = 1 || { touch $OUTSIDE/built$(<v); await test -e $OUTSIDE/built2 -a -e $OUTSIDE/built3; "
       "}'");
  WriteMutant(*this, "a", "echo 2 >v");
  WriteMutant(*this, "b", "echo 3 >v");
  EXPECT_EQ(Mutate("-j2"), "a=survived b=survived");
}

TEST_F(Kills, OnlyTheFailedTestRunsAgain) {
  WriteSample(*this);
  Write("CMakeLists.txt", Read("CMakeLists.txt") + "add_test(NAME other COMMAND sh -c \"echo >>$OUTSIDE/runs\")\n");
  WriteMutant(*this, "m", "sed -i 's/a + b/a - b/' src/add.c");
  EXPECT_EQ(Mutate(), "m=killed");
  EXPECT_EQ(ReadFile(outside() / "runs"), "\n\n");
}

TEST_F(Kills, AChanceFailureOnTheOldCodeProvesNothing) {
  CountedGate("test $n != 2");
  Commit();
  Must("echo 2 >v; echo >test_new");
  EXPECT_THAT(Run("assay prove --base HEAD"), Exits(1, "pass without the change"));
}

// The branch changes nothing that its test checks. Then main changes both the code and the test.
class MovedBase : public InProject {
 protected:
  MovedBase() {
    Must("echo 1 >v; echo 1 >w; echo 1 >test_v");
    Gate(Plain("head -1 test_v | cmp - v; echo ok") + "[gate.h]\ninputs = ['v']\n" + Plain("echo ok"));
    WriteMutant(*this, "m", "echo 2 >v");
    Replace("mutants/m.patch", "Gate: g", "Gate: h");
    Commit();
    Must(
        "git checkout -qb change; echo 2 >w; echo more >>test_v; git commit -qam change\n"
        "git checkout -q main; echo 5 >v; echo 5 >test_v; git commit -qam moved; git checkout -q change");
  }
};

TEST_F(MovedBase, LaterCommitsOfTheBaseAreNotTheChanges) {
  EXPECT_THAT(Run("assay prove --base main"), Exits(1, "pass without the change"));
  EXPECT_EQ(RunGate("--since main").gate, "g");
  EXPECT_THAT(Run("assay mutate --since main"), Exits(0, "nothing to try"));
}

TEST_F(MovedBase, AMergeInProgressCountsAsMerged) {
  Must("git merge -q --no-commit -X theirs main");
  EXPECT_EQ(RunGate("--since main").gate, "g");
}

TEST_F(MovedBase, WithoutACommonCommitNothingIsTakenForUnchanged) {
  Must("git clone -q --depth 1 --no-single-branch file://$PWD $OUTSIDE/c");
  EXPECT_THAT(Run("cd $OUTSIDE/c; assay run --since origin/main"), Exits(0, "2 pass"));
  EXPECT_THAT(Run("cd $OUTSIDE/c; assay prove --base origin/main"), Exits(3, "fetch more history"));
}

using Lost = InProject;

TEST_F(Lost, AFailedBuildIsStoredBeforeTheNextBuildStarts) {
  Gate("build = 'test -z \"${BREAK-}\"'\n" + Plain("echo ok") + "[gate.h]\n" +
       "build = 'test -z \"${BREAK-}\" || { touch $OUTSIDE/started; sleep 100; }'\n" + Plain("echo ok"));
  Must("assay run");
  Run("BREAK=1 assay run -j2 & await test -e $OUTSIDE/started; kill -KILL $!; wait");
  EXPECT_THAT(Run("assay evidence"), Exits(0, "| `g` | **fail** |"));
}

TEST_F(Lost, AKilledRunHidesTheEarlierPassUntilTheGateRunsAgain) {
  Gate(Plain("test -z \"${HANG-}\" || { touch $OUTSIDE/started; sleep 100; }; echo ok"));
  Commit();
  MakeEvidence();
  Run("HANG=1 assay run & await test -e $OUTSIDE/started; kill -KILL $!; wait");
  Must("assay evidence --out $OUTSIDE/body");
  EXPECT_THAT(Said(Verify()), Is("not_measured", "stored no result"));
  EXPECT_FALSE(RunGate("--changed").reused);
  MakeEvidence();
  EXPECT_THAT(Said(Verify()), Is("fresh"));
}

}  // namespace
}  // namespace assay::test
