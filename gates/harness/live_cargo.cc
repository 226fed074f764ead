// Real runs of cargo test and of nextest get the verdict that they deserve.
#include "gates/harness/support.h"
#include "records/test_kinds.h"

namespace assay::test {
namespace {

class Cargo : public InProject {
 public:
  void SetUp() override {
    REQUIRE_PROGRAM("cargo");
    env["CARGO_NET_OFFLINE"] = "true";
    env.erase("CARGO_TARGET_DIR");
    Write("Cargo.toml", "[package]\nname = \"s\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n");
    Write(".gitignore", "/target\n");
    Source("");
    Must("cargo generate-lockfile; assay init");
  }
  void Source(const std::string& more) {
    Write("src/lib.rs", "pub fn two() -> i32 { 2 }\n#[test]\nfn good() { assert_eq!(two(), 2); }\n" + more);
  }
  std::string With(const std::string& test, const std::string& before = "") {
    Source("#[test]\n" + test);
    return Said(RunGate("", before));
  }

  // Each test as "PARENT > NAME OUTCOME: REASON".
  Strings Tests(const std::string& arguments) {
    Strings tests;
    for (const auto& test : Run("assay run --json " + arguments).All<records::TestResult>()) {
      tests.push_back(fmt::format("{} > {} {}: {}", test.parent, test.test, Name(test.outcome), test.reason));
    }
    return tests;
  }
};

class Nextest : public Cargo {
 public:
  void SetUp() override {
    REQUIRE_PROGRAM("cargo-nextest");
    Cargo::SetUp();
  }
  std::string Of(const std::string& arguments) {
    return Said(RunGate("--runner nextest -- cargo nextest run " + arguments));
  }
};

TEST_F(Cargo, EachFilterMustMatchATest) {
  const auto after = [&](const std::string& filter) {
    return Said(RunGate(fmt::format("--runner cargo -- bash -c 'cargo test; cargo test -q {}'", filter)));
  };
  EXPECT_EQ(after("good"), "pass");
  EXPECT_THAT(after("typo"), Is("not_measured", "zero tests"));
}

constexpr const char* kPanics = R"(
use std::thread::spawn;
#[test] fn catches() { let _ = std::panic::catch_unwind(|| panic!("own")); }
#[test] fn checks() { assert!(spawn(|| assert_eq!(1, 2)).join().is_err()); }
#[test] #[should_panic] fn expects() { spawn(|| panic!("x")).join().unwrap(); }
#[test] fn fails() { assert_eq!(two(), 3, "of the sum"); }
#[test] fn overlooks() { let _ = spawn(|| panic!("lost")).join(); }
)";

auto AreThoseOfPanics() {
  return ElementsAre(HasSubstr("catches passed"), HasSubstr("checks passed"), HasSubstr("expects passed"),
                     AllOf(HasSubstr("fails failed: panicked at src/lib.rs"), HasSubstr("of the sum")),
                     HasSubstr("good passed"),
                     AllOf(HasSubstr("overlooks skipped: another thread panicked"), HasSubstr("lost")));
}

TEST_F(Cargo, EachEndingHasItsVerdict) {
  EXPECT_EQ(With("fn t() { print!(\"open line\"); }"), "pass");
  EXPECT_THAT(With("#[ignore]\nfn t() {}"), Is("not_measured", "ignored"));
  EXPECT_THAT(With("fn t() { std::process::exit(0); }"), Is("not_measured"));
  EXPECT_THAT(Said(RunGate("--runner cargo -- cargo test nothing")), Is("not_measured", "zero tests"));
}

TEST_F(Cargo, APassingTestsPrintedSkipIsSeen) {
  EXPECT_THAT(With("fn t() { println!(\"SKIP: no card\"); }"), Is("not_measured", "no card"));
}

TEST_F(Cargo, ATargetWithoutAHarnessNeedsAnAllowance) {
  Write("tests/own.rs", "fn main() {}\n");
  Write("Cargo.toml", Read("Cargo.toml") + "[[test]]\nname = \"own\"\nharness = false\n");
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "tests/own.rs"));
  EXPECT_EQ(Said(RunGate("--runner cargo --allow-skip tests/own.rs -- cargo test")), "pass");
}

TEST_F(Cargo, AnInheritedRunnerIsCleared) {
  const std::string host = "CARGO_TARGET_$(rustc -vV | sed -n 's/^host: //p' | tr a-z- A-Z_)_RUNNER";
  EXPECT_THAT(With("fn t() { panic!(); }", "env " + host + "=true"), Is("fail", "1 test failed: t"));
}

TEST_F(Cargo, MutantsAreBuiltInTheScratchCopy) {
  Write("../.cargo/config.toml", "[build]\ntarget-dir = \"project/target\"\n");
  WriteMutant(*this, "a", "sed -i 's/{ 2 }/{ 3 }/' src/lib.rs", "good");
  WriteMutant(*this, "c", "sed -i 's/{ 2 }/{ std::process::abort() }/' src/lib.rs");
  WriteMutant(*this, "b", "sed -i 's/{ 2 }/{ x }/' src/lib.rs");
  EXPECT_EQ(
      Outcomes(Run("sed -i 's/^Gate: g/Gate: cargo/' mutants/*; CARGO_TARGET_DIR=$PWD/target assay mutate --json")),
      "a=killed b=not_built c=killed");
  EXPECT_FALSE(fs::exists(root() / "target"));
}

TEST_F(Cargo, OnlyTheFailedTestRunsAgainToCheckAKill) {
  Source(
      "#[test]\nfn good_too() { std::process::Command::new(\"sh\").args([\"-c\", \"printf x "
      ">>$OUTSIDE/runs\"]).status().unwrap(); }\n");
  WriteMutant(*this, "m", "sed -i 's/{ 2 }/{ 3 }/' src/lib.rs", "good");
  EXPECT_EQ(Outcomes(Run("sed -i 's/^Gate: g/Gate: cargo/' mutants/*; assay mutate --json")), "m=killed");
  EXPECT_EQ(ReadFile(outside() / "runs"), "xx");
}

TEST_F(Cargo, TestsOfOneNameAreToldApartByTheirProgram) {
  Write("tests/api.rs", "#[test]\n#[ignore = \"needs a card\"]\nfn good() {}\n");
  EXPECT_THAT(Tests("--runner cargo -- cargo test"),
              ElementsAre("s/src/lib.rs > good passed: ", "s/tests/api.rs > good skipped: ignored, needs a card"));
  Gate("runner = 'cargo'\ncommand = 'true; cargo test -q'\nallow_skip = [{ reason = 'ignored', why = 'by hand' }]");
  const GateResult result = RunGate();
  EXPECT_EQ(Said(result), "pass");
  EXPECT_EQ(result.skipped, 1);
}

TEST_F(Cargo, TestsThatPrintAtOnceTearNoLine) {
  std::string tests;
  for (int i = 0; i < 40; ++i) {
    tests += fmt::format(
        "#[test] fn t{0}() {{ for _ in 0..50 {{ eprint!(\"ok\"); }} }}\n#[test] #[ignore] fn t{0}_hw() {{}}\n", i);
  }
  Source(tests + "#[test] fn t2_model() { println!(\"SKIP: no model\"); }\n");
  const GateResult result = RunGate(
      "--runner cargo --allow-skip '*_hw' --allow-skip t2_model -- cargo test -- --test-threads 16 --nocapture");
  EXPECT_EQ(Said(result), "pass");
  EXPECT_EQ(result.passed, 41);
  EXPECT_EQ(result.skipped, 41);
}

TEST_F(Cargo, ALineThatAChildTearsKeepsItsResult) {
  Write("log",
        "running 3 tests\nnoisetest a ... noise\nok\ntest b ... noiseignored, needs a card\ntest c ... okay\nignored\n"
        "successes:\nsuccesses:\n    a\ntest result: ok. 1 passed; 0 failed; 2 ignored; 0 measured\n");
  const auto result =
      Run("assay judge --json --runner cargo --exit-code 0 --log log --allow-skip b --allow-skip c").Only<GateResult>();
  EXPECT_EQ(Said(result), "pass");
  EXPECT_EQ(result.passed, 1);
}

TEST_F(Cargo, WhatADocTestPrintsIsSeen) {
  Replace("Cargo.toml", "doctest = false", "");
  Source("/// ```\n/// println!(\"SKIP: no card\");\n/// ```\npub fn documented() {}\n");
  EXPECT_THAT(Said(RunGate("--runner cargo -- cargo test --doc")), Is("not_measured", "no card"));
  Replace("Cargo.toml", "2021", "2024");  // Doc-tests then share one program.
  EXPECT_THAT(Said(RunGate("--runner cargo -- cargo test --doc")), Is("not_measured", "no card"));
}

TEST_F(Cargo, AFailedDocTestShowsWhy) {
  Replace("Cargo.toml", "doctest = false", "");
  Source(
      "/// ```\n/// assert_eq!(1, 2);\n/// ```\npub fn a() {}\n/// ```\n/// let x: u8 = \"\";\n/// ```\npub fn b() "
      "{}\n");
  for (const std::string flags : {"", "-- --test-threads 1"}) {
    EXPECT_THAT(Tests("--runner cargo -- cargo test --doc " + flags),
                ElementsAre(HasSubstr("right: 2"), HasSubstr("mismatched types")))
        << flags;
  }
}

TEST_F(Cargo, OnlyAnOverlookedPanicOfAnotherThreadIsNoPass) {
  Source(kPanics);
  EXPECT_THAT(Tests("--runner cargo -- cargo test"), AreThoseOfPanics());
}

TEST_F(Cargo, TheProjectsOwnRunnerStillRuns) {
  Write(".cargo/config.toml", "[target.'cfg(unix)']\nrunner = ['env', 'CHECKED=1']\n");
  EXPECT_THAT(With("fn t() { println!(\"SKIP: {}\", std::env::var(\"CHECKED\").unwrap()); }"),
              Is("not_measured", "SKIP: 1"));
}

TEST_F(Nextest, SkipsCountAndFilteredTestsDoNot) {
  Source(
      "#[test] #[ignore] fn hw() {}\n#[test] fn model() { eprintln!(\"SKIP: no model\"); }\n"
      "#[test] fn leaves() { std::process::exit(0); }\n");
  EXPECT_EQ(Of("good --no-fail-fast -j 2"), "pass");
  EXPECT_THAT(Of("good hw"), Is("not_measured", "s > hw (ignored)"));
  EXPECT_EQ(Of("good hw --run-ignored all"), "pass");
  EXPECT_THAT(Of("good model --success-output never --status-level=none"), Is("not_measured", "no model"));
  EXPECT_THAT(Of("good model --no-capture"), Is("not_measured", "no model"));
  EXPECT_THAT(Of("good leaves"), Is("not_measured", "leaves started and gave no result"));
  EXPECT_THAT(Of("nothing"), Is("not_measured", "zero tests"));
}

TEST_F(Nextest, ARetryAndATimeoutFailAndALeakPasses) {
  Write(".config/nextest.toml",
        "[profile.default]\nretries = 1\nfail-fast = false\nsuccess-output = 'never'\nleak-timeout = '10ms'\n"
        "[[profile.default.overrides]]\nfilter = 'test(hangs)'\nretries = 0\n"
        "slow-timeout = { period = '100ms', terminate-after = 1 }\n");
  Source(R"(
#[test] fn flaky() { if std::fs::create_dir("target/tried").is_ok() { panic!("first try"); } }
#[test] fn hangs() { loop { std::thread::park(); } }
#[test] fn leaks() { std::process::Command::new("sleep").arg("0.1").spawn().unwrap(); }
)");
  EXPECT_THAT(Tests("--runner nextest -- cargo nextest run"),
              ElementsAre(AllOf(HasSubstr("flaky failed"), HasSubstr("first try")),
                          "s > good passed: ", "s > hangs failed: nextest says TIMEOUT", "s > leaks passed: "));
}

TEST_F(Nextest, OnlyAnOverlookedPanicOfAnotherThreadIsNoPass) {
  Source(kPanics);
  EXPECT_THAT(Tests("--runner nextest -- cargo nextest run --no-fail-fast"), AreThoseOfPanics());
}

TEST_F(Nextest, OnlyTheFailedTestRunsAgainToCheckAKill) {
  Gate("runner = 'nextest'\ncommand = 'cargo nextest run --no-fail-fast'");
  Source(
      "#[test]\nfn good_too() { std::process::Command::new(\"sh\").args([\"-c\", \"printf x "
      ">>$OUTSIDE/runs\"]).status().unwrap(); }\n");
  WriteMutant(*this, "m", "sed -i 's/{ 2 }/{ 3 }/' src/lib.rs", "good");
  EXPECT_EQ(Outcomes(Run("assay mutate --json")), "m=killed");
  EXPECT_EQ(ReadFile(outside() / "runs"), "xx");
}

}  // namespace
}  // namespace assay::test
