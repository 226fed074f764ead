// Where a signature is required, only the word of a key that the base allows passes a gate.
#include "gates/harness/signing.h"
#include "tools/assay/evidence/block.h"

namespace assay::test {
namespace {

class Signatures : public WithSigners {
 public:
  void Publish(const std::string& role) const { Must("assay run; assay evidence --sign $KEYS/" + role + " >$BODY"); }
  static auto Unsigned() { return Exits(3, "lacks a trusted signature"); }
};

TEST_F(Signatures, AnHonestBlockVerifiesAfterCrlfAndQuoting) {
  Must("sed -i '1s/^/\\xef\\xbb\\xbf/; s/$/\\r/' signers");
  Fork("require_signature = true");
  Publish("author");
  const auto status = Check("--json").Only<records::SignatureStatus>();
  EXPECT_EQ(status.signer, "author@example.com");
  EXPECT_THAT(Must("ssh-keygen -lf $KEYS/author.pub"), HasSubstr(" " + status.key + " "));
  for (const char* paste : {"", "s/$/\\r/", "s/^/> /", "s/^/> > /; s/$/\\r/; 1i Ready."})
    EXPECT_THAT(Run(fmt::format("sed '{}' $BODY | assay verify - --base main", paste)), Exits(0, "fresh")) << paste;
}

TEST_F(Signatures, AnUnknownSignerOrNoneDoesNotVerify) {
  Fork("require_signature = true");
  Publish("stranger");
  EXPECT_THAT(Check(), AllOf(Unsigned(), Exits(3, "does not allow it")));
  Must("assay evidence >$BODY");
  EXPECT_THAT(Check(), AllOf(Unsigned(), Exits(3, "assay evidence --sign KEY")));
}

TEST_F(Signatures, AKeyThatTheChangeAddsDoesNotVerify) {
  Fork("require_signature = true");
  Edit(Allow("stranger", "stranger"));
  Publish("stranger");
  EXPECT_THAT(Check(), Unsigned());
  Edit("git mv signers other; sed -i \"s/'signers'/'other'/\" assay.toml");
  Publish("stranger");
  EXPECT_THAT(Check(), Unsigned());
  EXPECT_THAT(Run("assay verify $BODY"), Exits(0, "without --base"));
}

TEST_F(Signatures, EitherSideOrTheFlagCanRequireOne) {
  Fork("require_signature = true");
  Edit("sed -i /require_signature/d assay.toml");
  Publish("stranger");
  EXPECT_THAT(Check(), Unsigned());
  Must("git branch -f main");
  Edit("echo 3 >kernel.cu");
  Publish("stranger");
  EXPECT_THAT(Check(), Exits(0, "unknown"));
  EXPECT_THAT(Check("--require-signature"), Unsigned());
  Edit("echo 'require_signature = true' >>assay.toml");
  Publish("stranger");
  EXPECT_THAT(Check(), Unsigned());
}

TEST_F(Signatures, TheBasesPresentKeysCountLessThoseThatTheChangeRemoves) {
  Must("echo old@example.com 'valid-before=\"20200101\"' $(cat $KEYS/stranger.pub) >>signers");
  Fork("require_signature = true");
  Publish("stranger");
  EXPECT_THAT(Check(), Unsigned());
  Edit("git checkout -q main; sed -i '/^peer/d; /^old/d' signers; " + Allow("new", "stranger"));
  Must("git checkout -q change");
  EXPECT_THAT(Check(), Exits(0, "new@example.com"));
  Publish("peer");
  EXPECT_THAT(Check(), Unsigned());
  Edit("sed -i /^lead/d signers");
  Publish("lead");
  EXPECT_THAT(Check(), AllOf(Unsigned(), Exits(3, "withdrawn")));
}

TEST_F(Signatures, APayloadThatIsEditedUnderItsSignatureFails) {
  Fork("");
  Must("! FAIL=1 assay run; assay evidence --sign $KEYS/author >$BODY");
  Evidence evidence = BlockReader().Read(FindBlocks(ReadFile(outside() / "body")).at(0));
  evidence.results.at(0).verdict = Verdict::kPass;
  Seal seal = evidence.seals.at(0);
  seal.body = evidence.Payload();
  Write(outside() / "body", WriteSealedBlock(seal));
  EXPECT_THAT(Check(), AllOf(Exits(1, "invalid"), Exits(1, "lacks a trusted signature")));
}

TEST_F(Signatures, AnUnsignedBlockCanFailAGateAndCannotAnswerAFailure) {
  Fork("require_signature = true");
  Must(
      "! FAIL=1 assay run; assay evidence --sign $KEYS/author >$BODY; rm -r .assay; assay run; assay evidence >>$BODY");
  EXPECT_THAT(Check(), Exits(1, "failed"));
  Publish("author");
  Must("! FAIL=1 assay run; assay evidence >>$BODY");
  EXPECT_THAT(Check(), Exits(1, "failed"));
}

TEST_F(Signatures, SigningAgainSignsTheNewBlockAndUpdateKeepsAnotherSigners) {
  Fork("require_signature = true");
  Must("assay run; echo old | tee $BODY.sig >$KEYS/author.sig; assay evidence --sign $KEYS/author --out $BODY");
  Edit("echo 3 >kernel.cu");
  Must("assay run; for i in 1 2; do assay evidence --sign $KEYS/author --update $BODY; done");
  EXPECT_EQ(Must("grep -c 'evidence begin' $BODY"), "1\n");
  Must("assay evidence --update $BODY");
  EXPECT_THAT(Check(), Exits(0, "fresh"));
}

TEST_F(Signatures, ABlockFromAHostWithoutKeysIsSignedAtHome) {
  Fork("require_signature = true");
  Must(
      "assay run; assay evidence >$OUTSIDE/host; rm -r .assay; assay evidence --from $OUTSIDE/host --sign $KEYS/lead "
      ">$BODY");
  EXPECT_THAT(Check(), Exits(0, "lead@example.com"));
  EXPECT_THAT(Run("cat $BODY $BODY | assay evidence --from - --sign $KEYS/lead"), Exits(2, "holds 2 evidence blocks"));
}

TEST_F(Signatures, WhatCannotBeSignedOrCheckedSaysWhy) {
  Fork("require_signature = true");
  Publish("author");
  EXPECT_THAT(Run("assay evidence --sign $KEYS/none --update $BODY"), Exits(2, "cannot sign with"));
  EXPECT_THAT(Run("ssh-keygen -qt ed25519 -a 1 -N secret -f $KEYS/locked; assay evidence --sign $KEYS/locked"),
              Exits(2, "ssh-add"));
  Must("ln -s $(type -P git assay) $OUTSIDE/bin");
  EXPECT_THAT(Run("PATH=$OUTSIDE/bin assay verify $BODY --base main"),
              AllOf(Unsigned(), Exits(3, "ssh-keygen is not installed")));
  EXPECT_THAT(Check(), Exits(0, "fresh"));
}

}  // namespace
}  // namespace assay::test
