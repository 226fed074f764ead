// `--on` through the real ssh, to a real sshd on the loopback. Its accounts are the hosts.
#include "gates/harness/generated.h"
#include "tools/assay/testing/sshd.h"

namespace assay::test {
namespace {

class Ssh : public WithCode {
 public:
  void SetUp() override {
    if (const std::string why = Sshd::WhyUnavailable(); !why.empty()) GTEST_SKIP() << why;
    sshd_.emplace(*this);
    GiveCard("alice", kH100);
    GiveCard("bob", kA100);
  }

  void GiveCard(const std::string& account, const std::string& card) const {
    Script(outside() / "homes" / account / "bin/nvidia-smi", "case $1 in --query-gpu=*) printf '" + card + "' ;; esac");
  }

  // Starts a run of two gates in a process group of its own, and does this to it while the second holds the card.
  void ExpectATidyEnd(const std::string& blow, const std::string& verdict) const {
    Gate(Plain("echo ok") + "[gate.slow]\ngpus = 1\nwatch = false\n" +
         Plain("test -e $TOLD/pid || { setsid sleep 200 & echo $! >$TOLD/pid; wait; }; echo ok"));
    Commit();
    const Ran ran = Run("set -m; assay run -j1 --on alice@gpu & await test -s $OUTSIDE/told/pid; " + blow +
                        "; wait $!; await test ! -e /proc/$(cat $OUTSIDE/told/pid)");
    EXPECT_THAT(ran, Exits(0, verdict));
    Run("assay evidence --out $OUTSIDE/body");
    EXPECT_THAT(Said(Run("assay verify --json $OUTSIDE/body").All<EvidenceStatus>().at(0)), Is("fresh"));
    EXPECT_EQ(Said(RunGate("slow --wait 20 --on alice@gpu")), "pass");
  }

 private:
  std::optional<Sshd> sshd_;
};

TEST_F(Ssh, UncommittedWorkWithASubmoduleVerifiesWithNoManifest) {
  Must("git init -q $OUTSIDE/lib; cd $OUTSIDE/lib; echo '#define ONE 1' >one.h; git add .; git commit -qm one");
  Must("git submodule -q add $OUTSIDE/lib lib; git config core.autocrlf true");
  WriteSample(*this, Builder::kNinja, "gpus = 1\nwatch = false\nrequire_on = ['8.0', '9.0']\n");
  Commit();
  Write("src/new.h", "#include \"../lib/one.h\"\r\n");
  Replace("src/add.h", "#define BIAS 0", "#include \"new.h\"\n#define BIAS (ONE - 1)");
  EXPECT_THAT(Run("assay run --on alice@gpu --on bob@gpu"), Exits(0, "NVIDIA A100 on bob@gpu"));
  Must("assay evidence --out $OUTSIDE/body");
  Commit();
  EXPECT_THAT(Said(Verify()), Is("fresh"));
  EXPECT_FALSE(Stat(root() / "assay.manifest"));
}

TEST_F(Ssh, ProveGivesTheLocalVerdicts) {
  WriteSample(*this, Builder::kMake);
  Replace("src/add.c", "a + b", "a * b");
  Commit();
  Replace("tests/add_test.c", "add(2, 3) == 5", "add(2, 2) == 4");
  for (const int code : {1, 0}) {
    const Ran here = Run("assay prove --base HEAD --json");
    const Ran there = Run("assay prove --base HEAD --json --on bob@gpu");
    EXPECT_EQ(there.code, code) << there;
    EXPECT_EQ(there.Only<records::FailFirst>().reason, here.Only<records::FailFirst>().reason);
    Must("sed -i 's/a \\* b/a + b/' src/add.c; sed -i 's/add(2, 2) == 4/add(2, 4) == 6/' tests/add_test.c");
  }
}

TEST_F(Ssh, AGeneratedCampaignGivesTheLocalVerdicts) {
  if (!Stat(gates::BinaryFolder() / "assay-mutgen")) GTEST_SKIP() << "assay-mutgen was not built";
  Program("c",
          "static const int kLimit = 2 + 3;\nint f(int a) { return a < kLimit ? a + 1 : 0; }\nint g(int a) { return a "
          "- 1; }\n",
          "int f(int);\nint main(void) { return f(1) != 2 || f(4) != 5; }\n");
  const Ran here = Generate("src/a.c");
  const Ran there = Generate("src/a.c -j2 --on alice@gpu");
  EXPECT_EQ(Outcomes(there), Outcomes(here)) << there;
  EXPECT_THAT(Outcomes(there), AllOf(HasSubstr("=killed"), HasSubstr("=survived"), HasSubstr("=not_reached")));
  EXPECT_THAT(there.out, Not(HasSubstr(R"("reused":true)")));
}

TEST_F(Ssh, CtrlCEndsTheRemoteWork) { ExpectATidyEnd("kill -INT -$!", "interrupted"); }
TEST_F(Ssh, SigkillEndsTheRemoteWork) { ExpectATidyEnd("kill -KILL $!", "pass"); }
TEST_F(Ssh, ADroppedConnectionEndsTheRemoteWork) {
  ExpectATidyEnd("kill -KILL $(cat $OUTSIDE/ssh.pid)", "the connection was lost");
}

TEST_F(Ssh, AFullDiskAndAnUnreachableHostAreNamed) {
  Gate(Plain("echo ok"));
  Must("head -c 3000000 /dev/zero >big");
  EXPECT_THAT(Said(RunGate("--on full@gpu")),
              AllOf(Is("not_measured", "cannot put assay"), HasSubstr("No space left")));
  EXPECT_THAT(Said(RunGate("--on tight@gpu")), AllOf(Is("not_measured", "/big"), HasSubstr("No space left")));
  Must("rm big");
  EXPECT_EQ(Said(RunGate("--on tight@gpu")), "pass");
  Gate("build = 'head -c 3000000 /dev/zero >object'\n" + Plain("echo ok"));
  EXPECT_THAT(Run("assay run --on tight@gpu").out, HasSubstr("No space left"));
  EXPECT_THAT(Said(RunGate("--on closed")), Is("not_measured", "Connection refused"));
  EXPECT_THAT(Said(RunGate("--on nobody-here@gpu")), Is("not_measured", "Permission denied"));
}

}  // namespace
}  // namespace assay::test
