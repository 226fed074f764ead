// Each outcome of a mutant, on a sample that a real compiler builds.
#include "gates/harness/support.h"

namespace assay::test {
namespace {

constexpr const char* kSubtract = "sed -i 's/a + b/a - b/' src/add.c";
constexpr const char* kHarmless = "sed -i 's/return 1/return 2/' src/add.c";

std::string Insert(const std::string& code) { return fmt::format("sed -i 's|/. here ./|{}|' src/add.c", code); }

using Mutate = InProject;

TEST_F(Mutate, EachOutcomeHasItsExitCodeItsDiffAndItsLog) {
  WriteSample(*this);
  WriteMutant(*this, "killed", kSubtract, "adds");
  WriteMutant(*this, "survived", kHarmless);
  WriteMutant(*this, "wrong_reason", kSubtract, "adds, zero");
  WriteMutant(*this, "not_built", Insert("syntax error"));
  WriteMutant(*this, "not_measured", Insert("write(1, \"SKIP\\\\n\", 5);"));
  Write("mutants/not_applied.patch", ReplaceAll(Read("mutants/killed.patch"), "-  return a", "-  return x"));
  const Ran all = Run("assay mutate --json");
  ASSERT_EQ(all.All<MutantResult>().size(), 6U) << all;
  EXPECT_EQ(all.code, 1);
  for (const MutantResult& result : all.All<MutantResult>()) {
    EXPECT_EQ(Name(result.outcome), result.mutant) << result.reason;
    EXPECT_EQ(Run("assay mutate " + result.mutant).code, result.mutant == "killed"         ? 0
                                                         : result.mutant == "not_measured" ? 3
                                                                                           : 1)
        << result.mutant;
  }
  EXPECT_THAT(Run("assay mutate survived"), Exits(1, "next: mend the tests or the patch"));
  EXPECT_THAT(Run("assay mutate not_measured"), Exits(3, "next: deal with the causes above"));
  const auto killed = Run("assay mutate --json killed").Only<MutantResult>();
  EXPECT_THAT(killed.killed_by, ElementsAre("adds"));
  EXPECT_THAT(ReadFile(killed.diff), HasSubstr("+  return a - b"));
  EXPECT_THAT(ReadFile(killed.log), HasSubstr("adds (Failed)"));
  EXPECT_THAT(all.Only<records::UnprovenTests>().tests, ElementsAre("zero"));
  EXPECT_THAT(Run("assay mutate --check"), Exits(1, "not_applied"));
  EXPECT_FALSE(fs::exists(root() / "build"));
}

TEST_F(Mutate, AGateThatFailsAnywayKillsNothing) {
  WriteSample(*this, Builder::kMake);
  Replace("src/add.h", "BIAS 0", "BIAS 1");
  WriteMutant(*this, "m", kSubtract);
  EXPECT_THAT(Run("assay mutate"), Exits(3, "does not pass without the mutant"));
}

TEST_F(Mutate, ACompileErrorInsideTheGatesOwnCommandIsNoKill) {
  WriteSample(*this, Builder::kMake);
  Gate(Plain("make; build/add_test"));
  WriteMutant(*this, "a", Insert("syntax error"));
  WriteMutant(*this, "b", kSubtract);
  EXPECT_EQ(Outcomes(Run("assay mutate --json")), "a=not_built b=killed");
}

TEST_F(Mutate, TestsThatNeverStartedKillNothingAndATestsOwnErrorDoes) {
  Write("v", "1\n");
  WriteMutant(*this, "m", "echo 2 >v");
  Gate("runner = 'gtest'\ncommand = 'grep -q 1 v; sample_gtest --gtest_filter=Good.*'");
  EXPECT_EQ(Outcomes(Run("assay mutate --json")), "m=not_built");
  const auto printing = [&](const std::string& line, const std::string& build) {
    Gate(build + Plain("grep -q 1 v || { echo \"" + line + "\"; exit 2; }; echo ok"));
    return Outcomes(Run("assay mutate --json"));
  };
  for (const char* line :
       {"ptxas error   : too much shared data", "make: *** No rule to make target", "ImportError: no name"}) {
    EXPECT_EQ(printing(line, ""), "m=not_built") << line;
  }
  EXPECT_EQ(printing("t.c(3): error: check failed", "build = 'true'\n"), "m=killed");
}

TEST_F(Mutate, AMutantThatSpinsForksOrEatsMemoryIsStopped) {
  WriteSample(*this, Builder::kMake, "[mutants]\nmin_timeout = 0.5\nmemory = '64MiB'");
  WriteMutant(*this, "spins", Insert("if (fork() == 0) setsid(); for (;;) {}"));
  WriteMutant(*this, "forks", Insert("for (int i = 0; i < 400; ++i) if (fork() == 0) break; pause();"));
  WriteMutant(*this, "eats", Insert("for (int i = 0; i < 500; ++i) memset(malloc(1 << 20), 1, 1 << 20); pause();"));
  EXPECT_THAT(Run("assay mutate spins"), Exits(0, "timeout after"));
  Replace("assay.toml", "min_timeout = 0.5", "min_timeout = 30");
  EXPECT_THAT(Run("assay mutate eats"), Exits(0, "memory cap of 64 MiB"));
  Replace("assay.toml", "64MiB", "4GiB");
  EXPECT_THAT(Run("assay mutate forks"), Exits(0, "cap of 256 processes"));
  EXPECT_EQ(Must("find /proc -maxdepth 2 -name exe -lname \"$PWD/*\" 2>/dev/null || true"), "");
}

TEST_F(Mutate, ATimeoutThatDoesNotRepeatIsNoKill) {
  Write("v", "1\n");
  Gate(Plain("grep -q 1 v || ! mkdir $OUTSIDE/once || sleep 100; echo ok") + "[mutants]\nmin_timeout = 1");
  WriteMutant(*this, "m", "echo 2 >v");
  EXPECT_EQ(Outcomes(Run("assay mutate --json")), "m=survived");
}

TEST_F(Mutate, ATimeoutIsNotReusedUnderOtherLimits) {
  Write("v", "0\n");
  Gate(Plain("test $(<v) = 0 || test -e $OUTSIDE/quick || sleep 100; echo ok") +
       "inputs = ['v']\n[mutants]\nmin_timeout = 0.3");
  WriteMutant(*this, "m", "echo 1 >v");
  EXPECT_EQ(Outcomes(Run("assay mutate --json")), "m=timeout");
  EXPECT_TRUE(Run("touch $OUTSIDE/quick; assay mutate --json").Only<MutantResult>().reused);
  Replace("assay.toml", "0.3", "60");
  EXPECT_EQ(Outcomes(Run("assay mutate --json")), "m=survived");
}

TEST_F(Mutate, AResultIsReusedOnlyWhileInputsAndPatchAreTheSame) {
  WriteSample(*this, Builder::kMake, "inputs = ['src/', 'tests/', 'Makefile']");
  WriteMutant(*this, "m", kSubtract);
  const auto reused = [&](const std::string& before, const std::string& flags = "") {
    return Run(before + "; assay mutate --json " + flags).Only<MutantResult>().reused;
  };
  EXPECT_FALSE(reused("true"));
  EXPECT_TRUE(reused("echo >README"));
  EXPECT_FALSE(reused("true", "--fresh"));
  EXPECT_FALSE(reused("echo >>tests/add_test.c"));
  EXPECT_FALSE(reused("sed -i 's/a - b/a * b/' mutants/m.patch"));
  Commit();
  EXPECT_THAT(Run("cd src; assay mutate --since HEAD"), Exits(0, "nothing to try"));
  EXPECT_THAT(Run("echo >>src/add.h; cd src; assay mutate --since HEAD"), Exits(0, "1 killed"));
}

TEST_F(Mutate, OldTestsShowTheGapThatANewTestCloses) {
  WriteSample(*this, Builder::kMake);
  Replace("tests/add_test.c", "add(2, 3) == 5", "add(2, 0) == 2");
  Commit();
  Replace("tests/add_test.c", "add(2, 0) == 2", "add(2, 3) == 5");
  WriteMutant(*this, "m", kSubtract);
  EXPECT_THAT(Must("assay mutate --old-tests HEAD"), testing::ContainsRegex("m +g +pass +killed +survived"));
  EXPECT_THAT(Run("assay run; assay evidence"),
              AllOf(Exits(0, "| `m` | `g` | `pass` | killed | | `survived` |"), Exits(0, "1 of 1 killed")));
}

TEST_F(Mutate, NewWritesThePatchOfAnEditAndLeavesTheEdit) {
  WriteSample(*this, Builder::kMake);
  Commit();
  EXPECT_THAT(Run("assay mutate --check"), Exits(1, "the gate has no mutant"));
  EXPECT_THAT(Run("assay mutate"), Exits(3, "--new"));
  EXPECT_THAT(Run("assay mutate --new m --gate g"), Exits(2, "no edit"));
  Must(std::string("git config diff.noprefix true; echo >notes; ") + kSubtract +
       "; cd tests; assay mutate --new m --gate g --defect 'it subtracts'");
  EXPECT_THAT(Read("mutants/m.patch"),
              AllOf(StartsWith("Defect: it subtracts\nGate: g\n\ndiff --git a/src/add.c"), Not(HasSubstr("notes"))));
  EXPECT_THAT(Run("assay mutate --new m --gate g"), Exits(2, "exists"));
  EXPECT_THAT(Run("git apply -R mutants/m.patch && assay mutate --check && assay mutate m"), Exits(0, "1 killed"));
  EXPECT_THAT(Run("echo >>tests/add_test.c; assay mutate --new work --gate g"), Exits(2, "stage your other work"));
  Must("mv src/add.c src/moved.c; assay mutate --new moved --gate g --path src");
  EXPECT_THAT(Read("mutants/moved.patch"), HasSubstr("rename to src/moved.c"));
}

TEST_F(Mutate, ASlipInANameOrAHeaderIsRefused) {
  WriteSample(*this, Builder::kMake);
  WriteMutant(*this, "subtract", kSubtract);
  EXPECT_THAT(Run("assay mutate substract"), Exits(2, "did you mean 'subtract'?"));
  Replace("mutants/subtract.patch", "Gate: g", "Gate: gg");
  EXPECT_THAT(Run("assay mutate"), Exits(2, "mutants/subtract.patch:2: unknown gate 'gg'"));
  Replace("mutants/subtract.patch", "Gate: gg", "Gate: g\nKill: adds");
  EXPECT_THAT(Run("assay mutate"), Exits(2, ":3: unknown header 'Kill'; did you mean 'Kills'?"));
}

class Prove : public InProject {
 public:
  Prove() {
    WriteSample(*this);
    Replace("src/add.c", "a + b", "a * b");
    Replace("tests/add_test.c", "add(2, 3) == 5", "add(2, 2) == 4");
    Commit();
    Replace("src/add.c", "a * b", "a + b");
  }
};

TEST_F(Prove, RedThenGreenIsAPassAndGreenOnBothSidesIsNot) {
  EXPECT_THAT(Run("assay prove --base HEAD"), Exits(3, "no test file"));
  Replace("tests/add_test.c", "add(2, 2) == 4", "add(2, 2) != 5");
  EXPECT_THAT(Run("assay prove --base HEAD"), Exits(1, "pass without the change"));
  Replace("tests/add_test.c", "add(2, 2) != 5", "add(2, 3) == 5");
  EXPECT_THAT(Run("assay prove --base HEAD"), Exits(0, "before: 1 failed, 1 passed; after: 2 passed"));
  EXPECT_THAT(Run("assay prove --json --base HEAD g").Only<records::FailFirst>().failed_before, ElementsAre("adds"));
  EXPECT_THAT(Run("assay evidence"), Exits(0, "fail-first against"));
  Replace("tests/add_test.c", "== 5", "== 7");
  EXPECT_THAT(Run("assay prove --base HEAD"), Exits(1, "does not pass with the change"));
}

TEST_F(Prove, ARenamedTestProvesNothing) {
  Write("tests/a.sh", "true\n");
  Write("CMakeLists.txt", Read("CMakeLists.txt") + "add_test(NAME script COMMAND sh ${CMAKE_SOURCE_DIR}/tests/a.sh)\n");
  Commit();
  EXPECT_THAT(Run("git mv tests/a.sh tests/b.sh; sed -i s/a.sh/b.sh/ CMakeLists.txt; assay prove --base HEAD"),
              Exits(1, "pass without the change"));
}

TEST_F(Prove, ADriverThatTheOldCodeLacksProvesNothing) {
  Must("git checkout -q .; echo >tests/case; echo 'BEGIN { print \"ok\" }' >drive.awk");
  Gate(Plain("awk -f ./drive.awk"));
  EXPECT_THAT(Run("assay prove --base HEAD"), Exits(3, "the old code lacks drive.awk"));
}

TEST_F(Prove, TestsThatDoNotBuildOrRunOnTheOldCodeAreNotMeasured) {
  Write("tests/new.sh", "true\n");
  Write("CMakeLists.txt", Read("CMakeLists.txt") + "add_test(NAME new COMMAND sh ${CMAKE_SOURCE_DIR}/tests/new.sh)\n");
  EXPECT_THAT(Run("assay prove --base HEAD"), Exits(3, "new did not run on the old code"));
  Must("git checkout -q CMakeLists.txt; echo '#define FIVE 5' >>src/add.h");
  Replace("tests/add_test.c", "add(2, 2) == 4", "add(2, 3) == FIVE");
  EXPECT_THAT(Run("assay prove --base HEAD"), Exits(3, "do not build on the old code"));
}

// The gate stands in for cargo: it passes when what the tests want is what the code gives.
class TestsInRustSources : public InProject {
 public:
  TestsInRustSources() {
    Gate(
        Plain("given=$(grep -o \"gives_[0-9]\" src/lib.rs); wanted=$(grep -rho \"wants_[0-9]\" src || true); "
              "for w in $wanted; do test ${w#*_} -le ${given#*_} || exit 1; done; echo ok"));
    Write("src/lib.rs",
          "fn gives_1() {}\n#[cfg(test)]\nmod checks;\n#[cfg(test)]\nmod tests {\n  #[test] fn wants_1() {}\n}\n");
    Write("src/checks.rs", "#[test] fn wants_0() {}\n");
    Commit();
    Replace("src/lib.rs", "gives_1", "gives_2");
  }
};

TEST_F(TestsInRustSources, AreProvedOnTheOldCodeOfTheSameFile) {
  EXPECT_THAT(Run("assay prove --base HEAD"), Exits(3, "no Rust test"));
  Replace("src/lib.rs", "wants_1", "wants_0");
  EXPECT_THAT(Run("assay prove --base HEAD"), Exits(1, "pass without the change"));
  Replace("src/lib.rs", "wants_0", "wants_2");
  EXPECT_THAT(Run("assay prove --base HEAD"), Exits(0, "pass"));
  Replace("src/lib.rs", "wants_2", "wants_1");
  Replace("src/checks.rs", "wants_0", "wants_2");
  EXPECT_THAT(Run("assay prove --base HEAD"), Exits(0, "pass"));
}

TEST_F(TestsInRustSources, AreTheOldOnesUnderOldTests) {
  Replace("src/lib.rs", "wants_1", "wants_2");
  Replace("src/checks.rs", "wants_0", "wants_2");
  Commit();
  WriteMutant(*this, "slight", "sed -i s/gives_2/gives_1/ src/lib.rs");
  WriteMutant(*this, "grave", "sed -i s/gives_2/gives_0/ src/lib.rs");
  WriteMutant(*this, "in_test", "sed -i s/wants_2/wants_3/ src/lib.rs");
  std::map<std::string, std::string> outcomes;
  for (const MutantResult& result : Run("assay mutate --json --old-tests HEAD~").All<MutantResult>()) {
    outcomes[result.mutant] = result.old_tests_outcome;
  }
  using testing::Pair;
  EXPECT_THAT(outcomes,
              ElementsAre(Pair("grave", "killed"), Pair("in_test", "not_measured"), Pair("slight", "survived")));
}

}  // namespace
}  // namespace assay::test
