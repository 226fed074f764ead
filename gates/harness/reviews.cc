// A quorum is that many people who each pass this very content, and a fold holds all that it claims to.
#include "gates/harness/signing.h"
#include "tools/assay/evidence/receipt.h"
#include "tools/assay/policy/ssh.h"

namespace assay::test {
namespace {

class Reviews : public WithSigners {
 public:
  // Adds the receipt to the body.
  void Attest(const std::string& role, const std::string& flags) const {
    Must(fmt::format("assay attest --sign $KEYS/{} --verdict {} >>$BODY", role, flags));
  }

  // With fresh evidence, so that the receipts alone decide.
  Ran Decide(const std::string& flags = "") const {
    Must("assay run; assay evidence --update $BODY");
    return Check(flags);
  }

  std::string OpenId() const { return Decide("--json").Only<records::ReviewStatus>().open.at(0).substr(0, 8); }
};

TEST_F(Reviews, AMissingVerdictDoesNotVerify) {
  Fork("quorum = 2");
  EXPECT_THAT(Decide(), Exits(3, "0 of 2"));
  Attest("lead", "pass --note 'A `note` <!-- assay-receipt begin 1 -->'");
  EXPECT_THAT(Decide(), Exits(3, "1 of 2"));
  Attest("peer", "pass");
  EXPECT_THAT(Decide(), Exits(0, "2 of 2 required reviews passed (lead@example.com, peer@example.com)"));
  Must("git commit -q --amend -m reworded; sed -i 's/^/> /; s/$/\\r/' $BODY");
  EXPECT_THAT(Check(), Exits(0, "2 of 2"));
}

TEST_F(Reviews, OneSignerCountedTwiceDoesNotVerify) {
  Must("ssh-keygen -qt ecdsa -N '' -f $KEYS/laptop; " + Allow("Lead", "laptop") + "; " + Allow("alias", "lead") + "; " +
       Allow("alias", "stranger"));
  Fork("quorum = 2");
  for (const char* key : {"lead", "lead", "laptop", "stranger"}) Attest(key, "pass");
  EXPECT_THAT(Decide(), Exits(3, "1 of 2"));
}

TEST_F(Reviews, OnlyAKeyThatTheBaseAllowsToReviewCounts) {
  Must("ssh-keygen -qt ed25519 -N '' -f $KEYS/bot; " + Allow("bot", "bot", "'namespaces=\"assay-evidence\"'"));
  Fork("quorum = 1");
  Edit(Allow("stranger", "stranger") + "; sed -i /quorum/d assay.toml");
  Attest("stranger", "pass");
  Attest("bot", "pass");
  EXPECT_THAT(Decide(), Exits(3, "0 of 1"));
  Attest("stranger", "fail --must-fix anything");
  Attest("lead", "pass");
  EXPECT_THAT(Decide(), Exits(0, "1 of 1"));
}

TEST_F(Reviews, AReceiptForOtherContentDoesNotVerify) {
  Fork("quorum = 1");
  Attest("lead", "pass");
  for (const char* edit : {"echo 2 >docs/a.md", "echo 3 >kernel.cu"}) {
    Edit(edit);
    EXPECT_THAT(Decide(), Exits(3, "1 receipt for other content")) << edit;
  }
}

TEST_F(Reviews, ADissentDoesNotVerifyUntilItsSignerPasses) {
  Fork("quorum = 1");
  Attest("lead", "pass");
  Attest("peer", "pass");
  Attest("peer", "fail");
  Must("cp $BODY $OUTSIDE/dissent; assay attest --sign $KEYS/lead --verdict pass >>$BODY");
  EXPECT_THAT(Decide(), Exits(1, "failed by peer@example.com"));
  Attest("peer", "pass");
  EXPECT_THAT(Decide("--receipts $OUTSIDE/dissent"), Exits(0, "2 of 1"));
}

TEST_F(Reviews, AChangeCannotSilenceItsReviewer) {
  Fork("quorum = 1");
  Edit("sed -i /^peer/d signers");
  Attest("peer", "pass");
  EXPECT_THAT(Decide(), Exits(3, "0 of 1"));
  Attest("lead", "pass");
  Attest("peer", "fail");
  EXPECT_THAT(Decide(), Exits(1, "failed by peer@example.com"));
}

TEST_F(Reviews, AWithdrawnKeyDoesNotLiftItsHoldersDissent) {
  Must(Allow("peer", "stranger"));
  Fork("quorum = 1");
  Edit("sed -i /stranger$/d signers");
  Attest("lead", "pass");
  Attest("peer", "fail");
  Attest("stranger", "pass");
  EXPECT_THAT(Decide(), Exits(1, "failed by peer@example.com"));
}

TEST_F(Reviews, AMustFixStaysOpenUntilAReceiptClosesIt) {
  Fork("quorum = 1");
  Attest("peer", "fail --must-fix 'The tail is not masked'");
  const std::string id = OpenId();
  EXPECT_THAT(ReadFile(outside() / "body"), HasSubstr(id));
  Edit("echo 2 >docs/a.md");
  Attest("lead", "pass");
  Attest("peer", "pass");
  Attest("stranger", "pass --closes " + id);
  EXPECT_THAT(Decide(), Exits(1, "The tail is not masked"));
  Attest("peer", "pass --closes " + id);
  EXPECT_THAT(Decide(), Exits(0, "review: pass"));
  Attest("peer", "fail --must-fix 'The tail is not masked'");
  EXPECT_NE(OpenId(), id);
}

TEST_F(Reviews, AMustFixOutlivesItsKeyOrCertificate) {
  Must(
      "for key in old ca; do ssh-keygen -qt ed25519 -N '' -f $KEYS/$key; done\n"
      "ssh-keygen -qs $KEYS/ca -I id -n guest@example.com -V 20190101:20210101 $KEYS/stranger.pub\n" +
      Allow("old", "old", "'valid-before=\"20210101\"'") + "; " + Allow("'*'", "ca", "cert-authority"));
  Fork("quorum = 1");
  for (const char* key : {"old", "stranger-cert.pub"}) {
    auto receipt = Run("assay attest --json --sign $KEYS/lead --verdict pass").Only<records::ReviewReceipt>();
    receipt.made_us = 1'600'000'000'000'000;  // In 2020.
    const auto post = [&] {
      Write(outside() / "body",
            WriteReceipt(Sign(records::Write(receipt) + "\n", records::Purpose::kReview, outside() / "keys" / key)));
    };
    post();
    EXPECT_THAT(Decide(), AllOf(Exits(3, "0 of 1"), Exits(3, "expired"))) << key;
    receipt.verdict = Verdict::kFail;
    receipt.must_fix = {"The tail is not masked"};
    post();
    Attest("lead", "pass");
    EXPECT_THAT(Decide(), Exits(1, "The tail is not masked")) << key;
  }
}

TEST_F(Reviews, AKeyIsHeardOnAnyOfItsLines) {
  const std::string for_git = "'namespaces=\"git\"'";
  Must("sed -i /^peer/d signers; " + Allow("home", "peer", for_git) + "; " + Allow("work", "peer") + "; " +
       Allow("guest", "stranger", for_git));
  Fork("quorum = 1");
  Attest("stranger", "pass");
  EXPECT_THAT(Decide(), AllOf(Exits(3, "to sign for assay-review"), Exits(3, "1 receipt of unknown keys ignored")));
  Attest("lead", "pass");
  Attest("peer", "fail");
  EXPECT_THAT(Decide(), Exits(1, "failed by home@example.com"));
}

TEST_F(Reviews, ADissentThatIsFlattenedOrEscapedIsNotPassedBy) {
  Fork("quorum = 1");
  Attest("lead", "pass --note \"sha256 $(printf %064d 0) assay-receipt end\"");
  Must("assay attest --sign $KEYS/peer --verdict fail --out $OUTSIDE/dissent");
  EXPECT_EQ(Decide().code, 0);
  for (const char* mangle :
       {"tr '\\n' ' '", R"(sed -z 's/\n/\\r\\n/g; s/>/\\u003e/g')", R"(sed 's/</\&lt;/; s/>/\&gt;/')"}) {
    EXPECT_THAT(Run(fmt::format("{} <$OUTSIDE/dissent | assay verify $BODY --base main --receipts -", mangle)),
                Exits(2, "give it as plain text"))
        << mangle;
  }
}

TEST_F(Reviews, SlipsAndDamageAreRefused) {
  Fork("quorum = 1");
  for (const char* flags : {"passed", "pass --must-fix x", "pass --closes 12", "pass --ticket ''", "fail --note ' '"})
    EXPECT_EQ(Run(fmt::format("assay attest --sign $KEYS/lead --verdict {}", flags)).code, 2) << flags;
  Attest("lead", "fail");
  EXPECT_THAT(Run("sed 's/review: fail/review: pass/' $BODY | assay verify -"), Exits(2, "disagrees"));
  EXPECT_THAT(Run("sed 1d $BODY | assay verify /dev/null --receipts -"), Exits(2, "lacks its first line"));
}

class Folds : public Reviews {
 public:
  void SetUp() override {
    Reviews::SetUp();
    if (IsSkipped()) return;
    Fork("");
    Edit("git checkout -qb one main; echo 1 >one.cu", "Add one\n\nTicket: ENG-1");
    Edit("git checkout -qb two main; echo 2 >two.cu", "Add two, which fixes #22");
    Must("git checkout -qB change main; git merge -q --no-ff --no-edit one two");
  }
  Ran Audit(const std::string& sources = "one two") const {
    return Run("assay audit --base main --receipts $BODY --fold " + sources);
  }
};

TEST_F(Folds, OneThatLacksASourceHeadDoesNotVerify) {
  Attest("lead", "pass --ticket eng-1,#22");
  EXPECT_THAT(Audit(), Exits(0, "the fold is whole"));
  Edit("git checkout -q two; echo 3 >two.cu", "PIN(2026-01-05): two is not needed");
  EXPECT_THAT(Audit("one --fold two --head change --approved"),
              AllOf(Exits(1, "fold_source_missing"), Exits(1, " two: ")));
}

TEST_F(Folds, OneThatLacksATicketDoesNotVerify) {
  Attest("lead", "pass --ticket ENG-1 --ticket 2");
  EXPECT_THAT(Audit(), AllOf(Exits(1, "fold_ticket_missing"), Exits(1, "22: ")));
  Attest("lead", "pass --ticket ENG-1 --ticket 22");
  Attest("peer", "pass --head one --ticket OPS-7");
  EXPECT_THAT(Audit(), Exits(1, "OPS-7: "));
  Attest("peer", "pass --head one");
  EXPECT_THAT(Audit(), Exits(1, "OPS-7: "));
}

TEST_F(Folds, ItsReceiptIsATrustedPassOfTheHead) {
  for (const auto& [role, flags] : {std::pair("stranger", "pass"), {"lead", "fail"}, {"peer", "pass --head one"}}) {
    Attest(role, fmt::format("{} --ticket ENG-1,22", flags));
    EXPECT_THAT(Audit(), Exits(1, "fold_receipt_missing")) << role;
  }
}

TEST_F(Folds, ASourceWithNoTicketWaitsForAMaintainer) {
  Edit("git checkout -qb three main; echo 3 >three.cu");
  Must("git checkout -q change; git merge -q --no-edit three");
  Attest("lead", "pass");
  EXPECT_THAT(Audit("three"), Exits(3, "fold_no_ticket"));
  EXPECT_EQ(Audit("three --approved").code, 0);
}

}  // namespace
}  // namespace assay::test
