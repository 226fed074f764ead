// `assay bisect` on real histories. The search itself is tested beside its code, on many more.
#include "gates/harness/remote.h"
#include "records/bisect_result.h"

namespace assay::test {
namespace {

using records::BisectResult;

// `c NAME` commits everything and tags it.
constexpr const char* kCommit = R"(c() { git add -A; git commit -q --allow-empty -m "$1"; git tag "$1"; }; )";

// Each file of t/ is a test that holds its own result. Arguments select tests.
constexpr const char* kSuite = R"(
echo "$*" >>"$OUTSIDE/selected"
for t in t/*; do
  if [ $# = 0 ] || [ "$1" = "${t#t/}" ]; then read -r result _ <"$t"; echo "$result ${t#t/}"; fi
done)";
constexpr const char* kSuiteGate = R"(runner = 'plain'
command = './suite'
select = '{test}'
pass_line = '^ok (?<test>\w+)'
fail_lines = ['^bad (?<test>\w+)']
skip_lines = ['^off (?<test>\w+)'])";

class Bisect : public WithHosts {
 protected:
  void History(const std::string& script) const { Must(kCommit + script); }
  std::string Id(const std::string& tag) const { return std::string(Trim(Must("git rev-parse " + tag))); }

  BisectResult Ask(const std::string& flags = "", const std::string& before = "") const {
    const Ran ran = Run(before + " assay bisect g --json --good good " + flags);
    const auto result = ran.Only<BisectResult>();
    EXPECT_EQ(ran.code, result.commit.empty() ? 3 : 0) << ran;
    return result;
  }

  // The tags of the candidates, or else the outcome and the reason.
  std::string Blamed(const BisectResult& result) const {
    if (result.candidates.empty()) {
      return fmt::format("{}: {}", Name(result.outcome), result.reason);
    }
    const std::string tags = Must("git show -s --format=%s " + Join(result.candidates, " "));
    return (result.commit.empty() ? "one of " : "") + ReplaceAll(std::string(Trim(tags)), "\n", " ");
  }

  // The file v goes from good to bad in the commit `cause`, and the gate is not committed.
  void SmallHistory(const std::string& command = "grep -q good v; echo ok") const {
    History("echo good >v; c good; echo good 2 >v; c before; echo bad >v; c cause; echo bad 2 >v; c after");
    Gate(Plain(command));
  }
};

TEST_F(Bisect, FindsACommitOnAMergedBranchAndLeavesTheCheckoutAlone) {
  History(R"(echo 'exit 0' >make.sh; echo good >v; echo 0 >w; c good
    git checkout -qb side; echo good 1 >v; c s1; echo bad >v; c cause; echo bad 1 >v; c s3
    git checkout -q main; echo 'exit 1' >make.sh; c broken; echo 'exit 0' >make.sh; echo 1 >w; c m2
    git merge -q --no-edit side; echo 1 >late; c last
    echo staged >w; git add w; echo good again >v; echo new >untracked
    mkdir "$OUTSIDE/hooks"; git config --global core.hooksPath "$OUTSIDE/hooks")");
  Gate("build = 'sh make.sh'\ninputs = ['/v', '/w', '/late', '/make.sh']\n" + Plain("cat w; grep -q good v; echo ok"));
  const std::string evidence = Must("assay run >/dev/null; assay evidence");
  for (const std::string hook : {"post-checkout", "post-index-change", "reference-transaction"}) {
    Script(outside() / "hooks" / hook, "[[ $PWD == */.assay/* && $GIT_INDEX_FILE == '' ]] && touch $OUTSIDE/hooked; :");
  }
  const std::string before = Fingerprint(*this);

  const BisectResult result = Ask("--out \"$OUTSIDE/out\"");
  EXPECT_EQ(result.commit, Id("cause"));
  EXPECT_EQ(result.commits, 7);
  EXPECT_TRUE(Stat(result.log));
  EXPECT_EQ(Read(outside() / "out"), records::Write(result) + "\n");
  EXPECT_EQ(Fingerprint(*this), before);
  EXPECT_EQ(Must("assay evidence"), evidence);
  EXPECT_FALSE(Stat(outside() / "hooked"));
}

TEST_F(Bisect, GivesARangeWhenTheCommitsThatWouldTellDoNotBuild) {
  History(
      "echo 'exit 0' >make.sh; echo good >v; c good; echo 'exit 1' >make.sh; c broken; echo bad >v; c cause\n"
      "echo 'exit 0' >make.sh; c mended; echo bad 2 >v; c after");
  Gate("build = 'sh make.sh'\n" + Plain("grep -q good v; echo ok"));
  const BisectResult result = Ask();
  EXPECT_EQ(Blamed(result), "one of broken cause mended");
  EXPECT_THAT(result.stepped_over, ElementsAre(Id("broken"), Id("cause")));
  EXPECT_THAT(result.reason, HasSubstr("the build failed"));
}

TEST_F(Bisect, RunsNoCommitWhoseProgramEqualsATestedOne) {
  WriteSample(*this);
  Replace("assay.toml", "'ctest --test-dir", "'echo >>$OUTSIDE/ran; ctest --test-dir");
  History(R"(c good; echo >README; c readme; note() { echo "// $1" >>src/add.c; echo $1 >README; c $1; }
    note g1; note g2; sed -i 's/a + b/a - b/' src/add.c; c cause; note b1; note b2)");
  const Ran ran = Run("assay bisect g --good good");
  EXPECT_THAT(ran, Exits(0, "first bad commit: " + Id("cause")));
  for (const std::string_view line : Split(ran.out, '\n')) {
    const bool is_run = line.starts_with("pass") || line.starts_with("fail");
    EXPECT_TRUE(!is_run || Contains(line, " good") || Contains(line, " b2")) << ran;
  }
  EXPECT_THAT(ran.out, HasSubstr(fmt::format(", {} runs,", Split(Read(outside() / "ran"), '\n').size())));
}

TEST_F(Bisect, RepeatsATestThatFailsByChance) {
  SmallHistory("echo >>$OUTSIDE/n; grep -q good v; (( $(wc -l <$OUTSIDE/n) % 10 != 3 )); echo ok");
  EXPECT_EQ(Blamed(Ask()), "cause");
}

TEST_F(Bisect, AsksAboutOneTestAlone) {
  Script("suite", kSuite);
  Gate(kSuiteGate);
  History(R"(mkdir t; echo ok >t/a; echo ok >t/b; c good; echo bad >t/a; echo ok 2 >t/b; c other
    echo bad >t/b; c cause; echo ok >t/a; c mends; echo bad >t/new; c adds; echo bad 2 >t/new; c after)");
  EXPECT_EQ(Blamed(Ask("--test b")), "cause");
  EXPECT_EQ(Must("sort -u $OUTSIDE/selected"), "b\n");
  Replace("assay.toml", "select = '{test}'", "");
  EXPECT_EQ(Blamed(Ask("--test b")), "cause");
}

TEST_F(Bisect, ATestThatPassesAndThenFailsItsRunIsNotGood) {
  Script("suite", std::string(kSuite) + "\ngrep -q good teardown");
  Gate(kSuiteGate);
  History(R"(mkdir t; echo ok >t/a; echo ok >t/b; echo good >teardown; c good; echo ok 2 >t/b; c before
    echo bad >teardown; c cause; echo ok 3 >t/b; c after)");
  EXPECT_EQ(Blamed(Ask("--test b")), "cause");
  Replace("assay.toml", "select = '{test}'", "");
  EXPECT_EQ(Blamed(Ask("--test b")), "one of cause after");
}

TEST_F(Bisect, NamesTheCommitThatAddsAFailingTestAndStepsOverASkip) {
  Script("suite", kSuite);
  Gate(kSuiteGate);
  History(R"(mkdir t; echo ok >t/a; c good; echo ok 2 >t/a; c before; echo bad >t/new; c adds
    echo ok >t/new; c mends; echo off >t/new; c skips; echo bad >t/new; c again)");
  const BisectResult added = Ask("--test new --bad adds");
  EXPECT_EQ(Blamed(added), "adds");
  EXPECT_THAT(added.reason, HasSubstr("lacks the test"));
  EXPECT_EQ(Blamed(Ask("--test new", "git tag -f good mends >/dev/null;")), "one of skips again");
  EXPECT_THAT(Run("assay bisect g --good before --bad mends --test neww"), Exits(2, "did you mean 'new'"));
}

TEST_F(Bisect, ChecksOutSubmodulesAndLendsIgnoredFilesToAProjectInAFolder) {
  History(R"(git init -q "$OUTSIDE/lib"; (cd "$OUTSIDE/lib"; echo good >v; c one; echo bad >v; c two)
    mkdir p; echo 'deps/' >p/.gitignore; git submodule -q add "$OUTSIDE/lib" p/lib
    git submodule -q add "$OUTSIDE/lib" p/spare; git -C p/lib checkout -q one
    git update-index --cacheinfo 160000,1111111111111111111111111111111111111111,p/spare; rm -rf p/spare
    c() { git add p/lib p/.gitignore p/w; git commit -qm "$1"; git tag "$1"; }
    echo 0 >p/w; c good; echo 1 >p/w; c before; git -C p/lib checkout -q two; c cause; echo 2 >p/w; c after
    rm -rf "$OUTSIDE/lib"; mkdir p/deps; echo ok >p/deps/word; echo 'cat w; grep -q good lib/v' >p/repro.sh)");
  Write("p/assay.toml",
        "version = 1\nevidence.ignore = ['/spare']\nmutants.share = ['deps']\n[gate.g]\n"
        "files = ['repro.sh']\nbuild = 'true'\n" +
            Plain("sh repro.sh; cat deps/word"));
  const std::string before = Must("find .git p/deps -type f -printf '%p %T@\\n' | sort");
  EXPECT_EQ(Blamed(Ask("", "cd p;")), "cause");
  EXPECT_EQ(Must("find .git p/deps -type f -printf '%p %T@\\n' | sort"), before);
}

TEST_F(Bisect, SurvivesAnInterruptAKillAndADamagedClone) {
  SmallHistory("if [ -n \"$HANG\" ]; then touch $OUTSIDE/$HANG; sleep 100; fi; grep -q good v; echo ok");
  Write("v", "uncommitted\n");
  const std::string before = Fingerprint(*this);
  const auto stop = [&](const std::string& signal) {
    return Run(
        fmt::format("HANG={0} assay bisect g --good good --out $OUTSIDE/out & await test -e $OUTSIDE/{0}\n"
                    "kill -{0} $!; wait $!",
                    signal));
  };
  EXPECT_THAT(stop("TERM"), Exits(3, "interrupted"));
  EXPECT_EQ(stop("KILL").code, 137);
  EXPECT_THAT(Read(outside() / "out"), HasSubstr("unfinished_run"));
  EXPECT_EQ(Blamed(Ask("", "cd .assay/scratch/bisect/.git; touch index.lock; rm HEAD; cd - >/dev/null;")), "cause");
  EXPECT_EQ(Fingerprint(*this), before);
}

TEST_F(Bisect, TwoAtOnceDoNotMeet) {
  SmallHistory("touch $OUTSIDE/$ME; await test -e $OUTSIDE/one -a -e $OUTSIDE/two; grep -q good v; echo ok");
  const Ran ran = Run("for me in one two; do ME=$me assay bisect g --good good --json & done; wait");
  const auto named = testing::Field(&BisectResult::commit, Id("cause"));
  EXPECT_THAT(ran.All<BisectResult>(), ElementsAre(named, named)) << ran;
}

TEST_F(Bisect, SaysWhatIsWrongWithTheEnds) {
  SmallHistory();
  EXPECT_THAT(Run("assay bisect g --good cause"), Exits(3, "the good commit fails too"));
  EXPECT_THAT(Blamed(Ask("--bad before --max-samples 3")), Is("no_regression", "failed in 0 of 3 runs"));
  EXPECT_THAT(Run("assay bisect g --good HEAD"), Exits(2, "the same commit"));
  EXPECT_THAT(Run("assay bisect g --good after --bad good"), Exits(2, "the wrong way round"));
  EXPECT_THAT(Run("assay bisect g --good nowhere"), Exits(2, "no commit 'nowhere'"));
  EXPECT_THAT(Run("assay bisect h --good good"), Exits(2, "unknown gate"));
  EXPECT_THAT(Run("git clone -q --depth 2 file://$PWD $OUTSIDE/short; cp assay.toml $OUTSIDE/short; cd $OUTSIDE/short\n"
                  "git fetch -q --depth 1 origin tag good; assay bisect g --good good"),
              Exits(2, "git fetch --unshallow"));
  EXPECT_THAT(Run("cd $OUTSIDE/short; git fetch -q --depth 3 origin main; assay bisect g --good HEAD~2"),
              Exits(0, "first bad commit: " + Id("cause")));
  EXPECT_THAT(Run("git config uploadpack.allowFilter true; git clone -q --filter=blob:none file://$PWD $OUTSIDE/part\n"
                  "cp assay.toml $OUTSIDE/part; cd $OUTSIDE/part; assay bisect g --good good"),
              Exits(3, "git fetch --refetch --no-filter"));
  EXPECT_THAT(Run("cd $OUTSIDE/part; git fetch -q --refetch --no-filter; assay bisect g --good good"),
              Exits(0, "first bad commit: " + Id("cause")));
  Gate("gpus = 1\nwatch = false\n" + Plain("echo ok"));
  EXPECT_THAT(Blamed(Ask()), Is("not_measured", "neither end"));
}

TEST_F(Bisect, TheGoodEndMayBeOnAnotherBranch) {
  SmallHistory();
  History(
      "git checkout -q --detach before; echo good 3 >v; git commit -qam release; git tag -f good; git checkout -q "
      "main");
  EXPECT_EQ(Blamed(Ask()), "cause");
}

TEST_F(Bisect, PytestReadsNothingOfTheCheckoutAbove) {
  Script(outside() / "bin/pytest", "[[ $PYTEST_ADDOPTS == *--confcutdir=$PWD* ]]");
  Write("conftest.py", "");
  SmallHistory("pytest; grep -q good v; echo ok");
  EXPECT_EQ(Blamed(Ask()), "cause");
}

class BisectSlower : public Bisect {
 protected:
  // The gate hands in two arms, of which one takes the time that the file `ms` says.
  void Times(const std::string& milliseconds) const {
    Script("bench", R"(read -r ms _ <ms; echo ok
printf '{"kind":"t","version":1,"arm":"%s","samples_ms":[%s]}\n' flat 50 copy "$ms" >>"$ASSAY_RECORDS")");
    Gate(Plain("./bench"));
    History("echo 100 >ms; c good; for ms in " + milliseconds + "; do echo $ms >ms; c ms$ms; done");
  }
};

TEST_F(BisectSlower, FindsTheStepInTheRecordsThatTheGateHandsIn) {
  Times("101 99 130 131");
  const BisectResult result = Ask("--slower");
  EXPECT_EQ(Blamed(result), "ms130");
  EXPECT_THAT(result.reason, HasSubstr("t copy is x1.313"));
  EXPECT_THAT(Blamed(Ask("--slower --threshold 40")), Is("no_regression", "not slower"));
}

TEST_F(BisectSlower, BlamesNoCommitForAStepWithinTheThreshold) {
  Times("102 104 106");
  EXPECT_EQ(Blamed(Ask("--slower")), "one of ms102 ms104 ms106");
}

TEST_F(Bisect, OnAnotherHostItsCardIsUsedAndEqualCommitsTakeNone) {
  History("echo good >v; c good; echo 1 >notes; c n1; echo bad >v; c cause; echo 2 >notes; c n2");
  Gate("gpus = 1\nwatch = false\nbuild = 'cp v built'\n" + Plain("grep -q good built; echo ok"));
  const BisectResult result = Ask("--on a");
  EXPECT_EQ(Blamed(result), "cause");
  EXPECT_GT(result.reused, 0);
  EXPECT_THAT(Blamed(Ask("--on absent")), Is("not_measured", "no route to absent"));
}

}  // namespace
}  // namespace assay::test
