// Real cargo runs get the verdict that they deserve.
#include "gates/harness/support.h"

namespace assay::test {
namespace {

class Cargo : public InProject {
 public:
  void SetUp() override {
    REQUIRE_PROGRAM("cargo");
    env["CARGO_NET_OFFLINE"] = "true";
    env.erase("CARGO_TARGET_DIR");
    Write("Cargo.toml", "[package]\nname = \"s\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n");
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
};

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

}  // namespace
}  // namespace assay::test
