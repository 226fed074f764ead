// With --base, a change is held to the rules of both sides, and cannot excuse itself.
#include "gates/harness/evidence.h"

namespace assay::test {
namespace {

class Base : public Evidence {
 public:
  Base() { Must("git checkout -qb change"); }
  std::string After(const std::string& change, const std::string& message = "change") const {
    Must(change);
    Commit(message);
    return Said(Verify("--base main"));
  }
};

TEST_F(Base, AChangeOutsideTheInputsIsUnaffectedUnlessAFailureIsShown) {
  EXPECT_THAT(After("echo 2 >docs/a.md"), Is("unaffected"));
  EXPECT_THAT(Run("git clone -q --depth 1 --no-single-branch file://$PWD $OUTSIDE/c; cd $OUTSIDE/c; assay verify "
                  "../body --base origin/main"),
              Exits(3, "no common commit"));
  EXPECT_THAT(After("! FAIL=1 assay run; assay evidence >$OUTSIDE/body"), Is("failed"));
  EXPECT_THAT(After(": >$OUTSIDE/body; git mv kernels/b.cu docs"), Is("missing"));
}

TEST_F(Base, AHeadThatIgnoresTheSourcesDoesNotVerify) {
  Replace("assay.toml", "'docs/**'", "'docs/**', 'kernels/**', 'assay.toml'");
  EXPECT_THAT(After("echo 9 >kernels/a.cu"), Is("missing"));
  MakeEvidence();
  EXPECT_THAT(After("true"), Is("fresh"));
  EXPECT_THAT(After("echo 2 >docs/a.md"), Is("carried"));
  EXPECT_THAT(After("echo 10 >kernels/a.cu"), Is("stale", "kernels/a.cu"));
}

TEST_F(Base, AHeadThatCallsASourceAnOutputDoesNotVerify) {
  AddKeys("outputs = ['kernels/a.cu']");
  MakeEvidence();
  EXPECT_THAT(After("true"), Is("fresh"));
  EXPECT_THAT(After("echo 9 >kernels/a.cu"), Is("stale", "kernels/a.cu"));
}

TEST_F(Base, APinInAFileRetiresAGateInAShallowCloneToo) {
  EXPECT_THAT(After("printf 'version = 1\\n# PIN(2026-01-05): g is obsolete\\n' >assay.toml"), Is("retired"));
  Must("git clone -q --depth 1 --no-single-branch file://$PWD $OUTSIDE/c");
  EXPECT_THAT(Run("cd $OUTSIDE/c; assay verify ../body --base origin/main").out, HasSubstr("removed under PIN"));
}

TEST_F(Base, AHeadThatDropsAGateDoesNotVerify) {
  EXPECT_THAT(After("echo 'require = []' >>assay.toml"), Is("missing"));
  EXPECT_THAT(Run("assay verify $OUTSIDE/body"), Exits(3, "no gate is required"));
  EXPECT_THAT(After("echo 'version = 1' >assay.toml"), Is("missing", "without a PIN"));
  EXPECT_THAT(After("rm assay.toml", "PIN(2026-01-05): gg is obsolete"), Is("missing"));
  EXPECT_THAT(After("true", "PIN(2026-01-05): g is obsolete"), Is("retired"));
  EXPECT_EQ(Run("assay verify $OUTSIDE/body --base main --approved").code, 0);
}

TEST_F(Base, APatternThatRunRefusesIsRefusedUntilAChangeMendsIt) {
  AddKeys("inputs = ['kernels/**']");
  Must("git mv kernels ops; git commit -qam move; git branch -f main; echo 9 >ops/a.cu; git commit -qam edit");
  for (const char* command : {"verify", "labels"}) {
    EXPECT_THAT(Run(fmt::format("assay {} /dev/null --base main", command)), Exits(2, "matches no file"));
  }
  Replace("assay.toml", "kernels/**", "ops/**");
  EXPECT_THAT(After(": >$OUTSIDE/body"), Is("missing"));
  EXPECT_THAT(After("assay run; assay evidence >$OUTSIDE/body"), Is("fresh"));
}

TEST_F(Base, AChangeThatMendsAnUnreadableConfigIsHeldToTheOneBeforeIt) {
  const std::string sound = Read("assay.toml");
  Must("git branch bystander; echo 'oops' >>assay.toml; git commit -qam break; git branch -f main");
  EXPECT_THAT(Run("assay verify /dev/null --base main"), Exits(2, "assay.toml:"));
  EXPECT_THAT(Run("assay verify /dev/null --base main --head bystander"), Exits(2, "assay.toml:"));
  EXPECT_THAT(After("echo 'version = 1' >assay.toml; : >$OUTSIDE/body"), Is("missing", "without a PIN"));
  Write("assay.toml", sound);
  EXPECT_THAT(After("assay run; assay evidence >$OUTSIDE/body"), Is("fresh"));
  EXPECT_THAT(Run("assay audit --base main"), Exits(3, "config_mended"));
}

TEST_F(Base, ARequiredMutantOfAnUnknownGateIsRefused) {
  Write("assay.toml", Read("assay.toml") + "require_mutants = true\n");
  WriteMutant(*this, "m", "echo 2 >kernels/a.cu");
  Replace("mutants/m.patch", "Gate: g", "Gate: gg");
  Commit();
  EXPECT_THAT(Run("assay verify /dev/null"), Exits(2, "unknown gate 'gg'"));
}

TEST_F(Base, WhatTheBaseDidAfterTheMergeBaseIsNoPartOfTheChange) {
  Must("git checkout -q main; echo 9 >kernels/a.cu; touch new_test.sh");
  AddKeys("min_tests = 1");
  Commit();
  Must("git checkout -q change; : >$OUTSIDE/body");
  EXPECT_THAT(After("echo 2 >docs/a.md"), Is("unaffected"));
  EXPECT_THAT(Run("assay audit --base main"), Exits(0, "nothing is loosened"));
}

TEST_F(Base, RequiredMutantsMustBeKilledOnTheseInputsAndThisPatch) {
  Gate("inputs = ['kernels/**']\n" + Plain("grep -q 1 kernels/a.cu; echo ok") + "[evidence]\nrequire_mutants = true");
  Commit();
  Must("git branch -f main; sed -i /require_mutants/d assay.toml; echo 3 >kernels/b.cu");
  const std::string publish = "assay evidence >$OUTSIDE/body";
  EXPECT_THAT(After("assay run; " + publish), Is("missing", "no mutant"));
  WriteMutant(*this, "m", "echo 2 >kernels/a.cu");
  EXPECT_THAT(After(publish), Is("missing", "mutants m"));
  EXPECT_THAT(After("assay mutate; " + publish), Is("carried"));
  WriteMutant(*this, "m", "echo 11 >kernels/a.cu");
  EXPECT_THAT(After("true"), Is("missing", "mutants m"));
  EXPECT_THAT(After("! assay mutate; " + publish), Is("failed", "survived"));
  WriteMutant(*this, "m", "echo 2 >kernels/a.cu");
  EXPECT_THAT(After("echo 4 >kernels/b.cu; assay run; assay evidence >>$OUTSIDE/body"), Is("missing", "mutants m"));
}

}  // namespace
}  // namespace assay::test
