// `evidence --update` replaces a block only when nothing in it still counts.
#include "gates/harness/evidence.h"

namespace assay::test {
namespace {

TEST_F(Evidence, UpdateReplacesTheBlockAndKeepsTheProse) {
  Must(
      "assay run; (printf 'Before\\r\\n\\r\\n'; assay evidence | sed 's/$/\\r/'; printf 'After \\xff\\r\\n') "
      ">$OUTSIDE/body");
  Must("echo 5 >kernels/a.cu; git commit -qam edit; assay run; assay evidence --update $OUTSIDE/body");
  const std::string body = ReadFile(outside() / "body");
  EXPECT_THAT(body, AllOf(StartsWith("Before\r\n\r\n<!--"), testing::EndsWith("end -->\r\nAfter \xFF\r\n")));
  EXPECT_EQ(Must("grep -c 'evidence begin' $OUTSIDE/body"), "1\n");
  EXPECT_THAT(Said(Verify()), Is("fresh"));
  EXPECT_THAT(Must("printf Prose | assay evidence --update -"), StartsWith("Prose\n\n<!--"));
}

TEST_F(Evidence, UpdateKeepsAnotherMachinesFailureAndMutants) {
  MakeEvidenceInACopy("export FAIL=1");
  Must("assay run; assay evidence --update $OUTSIDE/body");
  EXPECT_EQ(Verify().earlier_failures, 1);
  Gate(Plain("grep -q 1 kernels/a.cu; echo ok") + "[evidence]\nrequire_mutants = true");
  WriteMutant(*this, "m", "echo 2 >kernels/a.cu");
  Commit();
  MakeEvidenceInACopy("assay mutate");
  Must("assay run; assay evidence --update $OUTSIDE/body");
  EXPECT_THAT(Said(Verify()), Is("fresh"));
}

TEST_F(Evidence, UpdateKeepsAFailureThoughAFileHasAppearedHere) {
  Gate(Plain("test -z \"${FAIL-}\"; echo ok | tee ${LOG-}"));
  Commit();
  for (const char* run : {"LOG=out.log assay run", "echo >stray; assay run"}) {
    MakeEvidenceInACopy("export FAIL=1");
    Must(fmt::format("{}; assay evidence --update $OUTSIDE/body; git clean -qf", run));
    EXPECT_THAT(ReadFile(outside() / "body"), HasSubstr("1 fail")) << run;
  }
}

TEST_F(Evidence, UpdateKeepsEveryBlockThatItCannotJudge) {
  MakeEvidence();
  const std::string block = Body();
  assay::Evidence of_other_gate = Records();
  of_other_gate.results.at(0).gate = "other";
  for (const std::string& kept :
       {ReplaceAll(block, "| Gate |", "My notes.\n\n| Gate |"), ReplaceAll(block, "begin 4", "begin 99"),
        ReplaceAll(block, "sha256 ", "sha256 0"), WriteBlock(of_other_gate)}) {
    Write(outside() / "body", kept + "Between\n" + block + "After\n");
    EXPECT_THAT(Run("assay run; assay evidence --update $OUTSIDE/body"), Exits(0, "block at line 1 stays"));
    EXPECT_THAT(Body(), AllOf(StartsWith(kept + "Between\n"), testing::EndsWith("-->\nAfter\n")));
    EXPECT_EQ(FindBlocks(Body()).size(), 2U);
  }
  const std::string cut_short = block.substr(0, block.size() / 2) + "\nAfter\n";
  Write(outside() / "body", cut_short);
  EXPECT_THAT(Run("assay evidence --update $OUTSIDE/body"), Exits(2, "has no end"));
  EXPECT_EQ(Body(), cut_short);
}

TEST_F(Evidence, UpdateDropsMutantsOfOtherInputs) {
  Gate(Plain("grep -q 1 kernels/a.cu; echo ok"));
  WriteMutant(*this, "m", "echo 2 >kernels/a.cu");
  Must("assay run; assay mutate; assay evidence >$OUTSIDE/body; grep '1 of 1 killed' $OUTSIDE/body");
  Must("echo 3 >kernels/b.cu; assay run; assay evidence --update $OUTSIDE/body");
  EXPECT_EQ(Must("grep -c 'evidence begin' $OUTSIDE/body"), "1\n");
}

}  // namespace
}  // namespace assay::test
