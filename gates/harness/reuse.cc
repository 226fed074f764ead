// Claim: `run --changed` reuses a pass exactly while all that its run read is the same, and `inputs` covers what it
// read.
#include "gates/harness/support.h"
#include "records/gate_inputs.h"

namespace assay::test {
namespace {

class Reuse : public InProject {
 protected:
  // "reused", or why the gate ran.
  std::string After(const std::string& change) const {
    const GateResult result = RunGate("--changed", change);
    return result.reused ? "reused" : result.ran_because;
  }
};

TEST_F(Reuse, AnEditThatLeavesTheProgramTheSameCostsNoRunAndIsEvidence) {
  WriteSample(*this);
  Commit();
  const GateResult first = RunGate("--changed");
  EXPECT_EQ(first.ran_because, "it has no earlier pass here");
  const GateResult second = RunGate("--changed", "echo '/**/' >>src/add.c; echo >notes;");
  EXPECT_TRUE(second.reused);
  EXPECT_NE(second.digest, first.digest);
  EXPECT_EQ(second.finished_us, first.finished_us);
  Commit();
  Must("assay evidence --out $OUTSIDE/body");
  EXPECT_THAT(Said(Verify()), Is("fresh"));
  EXPECT_THAT(Run("sed -i 's/return 1/return 2/' src/add.c; assay run --changed --explain"),
              Exits(0, "ran because build/add_test changed"));
}

TEST_F(Reuse, EachWayOfRelyingOnAFileCounts) {
  Must("mkdir cases; echo 1 | tee data sized a b >$OUTSIDE/data; echo >cases/1; ln -s a link; ln -s a unfollowed");
  Gate(
      Plain("cat data link $OUTSIDE/data; test -s sized; ls cases; test -e optional || true; readlink unfollowed; "
            "echo >>$OUTSIDE/runs; echo ok"));
  Must("assay run");
  for (const auto& [change, why] :
       std::vector<std::pair<const char*, const char*>>{{"echo 2 >data;", "data changed"},
                                                        {"echo 2 >$OUTSIDE/data;", "outside/data changed"},
                                                        {"echo 22 >sized;", "sized changed"},
                                                        {"echo >cases/2;", "the list of files in cases changed"},
                                                        {"echo >optional;", "optional changed"},
                                                        {"ln -sf b link;", "link"},
                                                        {"ln -sf b unfollowed;", "links"},
                                                        {"ln -s /bin/true $OUTSIDE/bin/ls;", "bin/ls changed"}}) {
    EXPECT_EQ(After("date +%N >unread;"), "reused") << change;
    EXPECT_THAT(After(change), HasSubstr(why));
  }
}

TEST(Folders, OneThatHoldsTheProjectMayHaveACachesName) {
  const Project project("pytest-of-me/project");
  project.Write("../word", "ok\n");
  project.Gate(Plain("cat ../word"));
  project.Must("assay run; echo FAIL >../word");
  EXPECT_THAT(Said(project.RunGate("--changed")), Is("fail"));
}

TEST_F(Reuse, AVariableThatTheGateNamesCountsForMutantsToo) {
  Write("v", "1\n");
  Gate("env = { A = '$FIRST' }\n" + Plain("echo $SECOND; grep -q 1 v; echo ok"));
  WriteMutant(*this, "m", "echo 2 >v");
  Must("assay run; assay mutate");
  EXPECT_EQ(After("SSH_TTY=/dev/pts/9 TMUX_PANE=%3 GITHUB_RUN_ID=8"), "reused");
  EXPECT_EQ(After("FIRST=1"), "the variable A, FIRST changed");
  EXPECT_EQ(After("FIRST=1 SECOND=1"), "the variable SECOND changed");
  EXPECT_TRUE(Run("assay mutate --json").Only<MutantResult>().reused);
  EXPECT_FALSE(Run("FIRST=1 assay mutate --json").Only<MutantResult>().reused);
}

TEST_F(Reuse, AVariableThatOnlyItsProgramReadsCounts) {
  Script("check", "test \"$DTYPE\" != fp8 && echo ok");
  Gate(Plain("./check; echo $GITHUB_SHA"));
  Must("assay run");
  EXPECT_EQ(After("GITHUB_SHA=1"), "the variable GITHUB_SHA changed");
  EXPECT_THAT(Said(RunGate("--changed", "GITHUB_SHA=1 DTYPE=fp8")), Is("fail"));
}

TEST_F(Reuse, AFailureOnOtherContentIsNotSteppedOver) {
  Gate(Plain("if printenv FLAKE; then false; fi; echo ok"));
  Must("assay run; echo 1 >unread; ! FLAKE=1 assay run");
  EXPECT_EQ(After("echo 2 >unread;"), "its last run did not pass");
}

TEST_F(Reuse, AnUnobservedPassServesOnlyItsOwnInputs) {
  Gate("observe = false\n" + Plain("cat word"));
  Write("word", "ok\n");
  EXPECT_THAT(Run("assay run"), Exits(0, "not observed: the gate has `observe = false`"));
  EXPECT_EQ(After(""), "reused");
  EXPECT_THAT(Said(RunGate("--changed", "echo FAIL >word;")), Is("fail"));
}

TEST_F(Reuse, WhatARunReadsMustBeAmongItsInputs) {
  Must("echo ok >word; echo >other");
  Gate("inputs = ['other']\n" + Plain("test -e assay.toml; cat word"));
  EXPECT_THAT(Run("assay run"), Exits(2, "reads or is built from word, which its `inputs` leave out"));
  EXPECT_THAT(Run("assay inputs"), Exits(0, "/word"));
  EXPECT_THAT(Must("assay evidence"), HasSubstr("evidence: 1 not_measured"));
}

TEST_F(Reuse, WrittenInputsCoverTheBuildAndNewFilesAndCostNoRun) {
  WriteSample(*this);
  Must("mkdir docs; echo >docs/a.md; assay run");
  const auto found = Run("assay inputs --json --write").Only<records::GateInputs>();
  EXPECT_EQ(found.verdict, Verdict::kPass);
  EXPECT_THAT(Read("assay.toml"), HasSubstr(found.inputs.at(0)));
  EXPECT_EQ(After(""), "reused");
  Commit();
  EXPECT_THAT(Run("echo 1 >docs/a.md; assay run --since HEAD"), Exits(0, "nothing to run"));
  for (const char* change : {"echo >src/new.h", "echo >>CMakeLists.txt", "echo >>src/add.h"}) {
    EXPECT_THAT(Run(fmt::format("git stash -uq; {}; assay run --since HEAD", change)), Exits(0, "1 pass")) << change;
  }
}

TEST_F(Reuse, ARunThatFailedOrWasNotObservedGivesNoInputs) {
  Write("word", "FAIL\n");
  Gate(Plain("cat word"));
  EXPECT_THAT(Run("assay inputs --write"), Exits(1, "no inputs"));
  Gate("observe = false\n" + Plain("echo ok"));
  EXPECT_THAT(Run("assay inputs --write"), Exits(3, "not observed"));
  EXPECT_THAT(Read("assay.toml"), Not(HasSubstr("inputs")));
}

TEST_F(Reuse, AResultNamesItsCompilerAndWhatWasFetchedAfterAnyBuild) {
  WriteSample(*this);
  const std::string commit = Must(
      "git init -q $OUTSIDE/dep; cd $OUTSIDE/dep; echo >dep.h; git add -A; git commit -qm dep; git rev-parse HEAD");
  Replace("CMakeLists.txt", "enable_testing()",
          "enable_testing()\ninclude(FetchContent)\n"
          "FetchContent_Declare(dep GIT_REPOSITORY $ENV{OUTSIDE}/dep GIT_TAG main)\nFetchContent_MakeAvailable(dep)\n"
          "include_directories(${dep_SOURCE_DIR})");
  Must("echo '#include \"dep.h\"' >>src/add.c");
  const std::string version(Trim(Must("cc -dumpfullversion")));
  for (const char* change : {"", "", "echo '# note' >>CMakeLists.txt;"}) {
    const GateResult result = RunGate("", change);
    EXPECT_THAT(result.toolchain, testing::Contains(HasSubstr(version)));
    EXPECT_THAT(result.fetched, ElementsAre(StartsWith("dep " + commit.substr(0, 12))));
  }
  EXPECT_THAT(Must("assay evidence"), AllOf(HasSubstr(version), HasSubstr(commit.substr(0, 12))));
}

}  // namespace
}  // namespace assay::test
