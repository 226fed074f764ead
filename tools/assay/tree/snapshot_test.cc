// What belongs to the tree when the disk and git's index disagree.
#include <gmock/gmock.h>

#include "tools/assay/evidence/block.h"
#include "tools/assay/testing/project.h"

namespace assay {
namespace {

using records::GateResult;
using test::Plain;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Content : public testing::Test, public test::Project {
 public:
  using Project::Run;

  Content() {
    Write("src/t.sh", "echo ok\n");
    Write("other/o.txt", "1\n");
    Gate(Plain("sh src/t.sh"));
    Commit();
  }

  // The result of a run whose output is copied to a file, which `redirection` has opened by then.
  GateResult RunThroughTee(const std::string& redirection) const {
    const std::string script =
        "rm -f $OUTSIDE/ready; {{ await test -e $OUTSIDE/ready; assay run --json; }} | "
        "{{ exec 3{}; touch $OUTSIDE/ready; tee /dev/fd/3; }}";
    return Run(fmt::format(fmt::runtime(script), redirection)).Only<GateResult>();
  }
};

TEST_F(Content, AGateWhoseInputASparseCheckoutLeavesOutIsNotMeasured) {
  Must("git sparse-checkout set src");
  const GateResult result = RunGate();
  EXPECT_EQ(result.verdict, Verdict::kNotMeasured);
  EXPECT_THAT(result.reason, testing::AllOf(HasSubstr("other/o.txt"), HasSubstr("git sparse-checkout")));
}

TEST_F(Content, AGateWhoseInputsAreAllInASparseCheckoutVerifies) {
  Gate("inputs = ['/src/**']\n" + Plain("sh src/t.sh"));
  Commit();
  for (const char* flags : {"", "--sparse-index"}) {
    Must(fmt::format("git sparse-checkout set {} src; rm -rf .assay", flags));
    MakeEvidence();
    EXPECT_EQ(Verify().status, records::Status::kFresh) << flags;
  }
}

TEST_F(Content, AFileThatGitWasToldToSkipCountsAsItIsOnDisk) {
  Must("git update-index --skip-worktree other/o.txt; echo 2 >other/o.txt");
  MakeEvidence();
  EXPECT_THAT(Verify().changed, ElementsAre("other/o.txt"));
}

TEST_F(Content, TheFileThatOurOutputGoesToIsNoInput) {
  EXPECT_THAT(Run("assay run --json >direct.json; cat direct.json; rm direct.json").Only<GateResult>().untracked,
              IsEmpty());
  EXPECT_THAT(RunThroughTee(">any.name").untracked, IsEmpty());
  Must("mv any.name log.txt");
  EXPECT_THAT(RunThroughTee(">>log.txt").untracked, IsEmpty());
  Must("assay evidence --out $OUTSIDE/body");
  EXPECT_EQ(Verify().status, records::Status::kFresh);
}

TEST_F(Content, AnOpenSourceAndAClosedLogAreInputs) {
  Write("new.h", "int a;\n");
  Write("golden.txt", "1\n");
  EXPECT_THAT(Run("exec 4>>new.h; assay run --json | cat").Only<GateResult>().untracked,
              ElementsAre("golden.txt", "new.h"));
  EXPECT_THAT(Run("exec 4>>golden.txt; assay run --json >$OUTSIDE/out 2>&1; grep '^{' $OUTSIDE/out")
                  .Only<GateResult>()
                  .untracked,
              ElementsAre("golden.txt", "new.h"));
}

class Commits : public Content {
 public:
  // "HEAD", with a "+" for uncommitted work; or else the commit that the result names.
  std::string Named(const std::string& before, const std::string& flags = "") const {
    const GateResult result = Run(before + "; assay run --json " + flags).Only<GateResult>();
    const bool is_head = result.commit + "\n" == Run("git rev-parse HEAD").out;
    return (is_head ? "HEAD" : result.commit) + (result.uncommitted ? "+" : "");
  }
};

TEST_F(Commits, AResultSaysWhetherItsFilesAreTheCommits) {
  for (const char* same : {"git checkout -q --detach", "mkdir build; touch build/x other/o.txt",
                           "echo 2 >other/o.txt; git add -A; echo 1 >other/o.txt"}) {
    EXPECT_EQ(Named(same), "HEAD") << same;
  }
  for (const char* other :
       {"touch new", "echo 2 >other/o.txt; git add -A", "git rm -q other/o.txt", "chmod +x src/t.sh",
        "git update-index --assume-unchanged other/o.txt; echo 3 >other/o.txt"}) {
    EXPECT_EQ(Named(std::string("git reset -q --hard; git clean -qf; ") + other), "HEAD+") << other;
  }
}

TEST_F(Commits, OurOwnWritingIsNoUncommittedWork) {
  Must("assay run --out out.jsonl");
  Commit();
  EXPECT_EQ(Named("true", "--out out.jsonl"), "HEAD");
}

TEST_F(Commits, AProjectInASubfolderMindsOnlyItsOwnFiles) {
  Must("mkdir sub; git mv assay.toml src sub");
  Commit();
  EXPECT_EQ(Named("echo 2 >other/o.txt; cd sub"), "HEAD");
  EXPECT_EQ(Named("cd sub; touch new"), "HEAD+");
}

TEST_F(Commits, AnEditInASubmoduleIsUncommittedWork) {
  Must("git init -q lib; touch lib/a; git -C lib add a; git -C lib commit -qm a");
  Commit();
  EXPECT_EQ(Named("true"), "HEAD");
  EXPECT_EQ(Named("echo 2 >lib/a"), "HEAD+");
}

TEST_F(Commits, NoneIsNamedWithoutHistory) {
  EXPECT_EQ(Named("mkdir build; cp -r assay.toml src build; cd build"), "");
  EXPECT_EQ(Named("git checkout -q --orphan unborn"), "");
  EXPECT_EQ(Named("rm -rf .git"), "");
}

TEST_F(Commits, ANewCommitOfTheSameFilesKeepsTheResultAndIsNoPartOfEvidence) {
  const GateResult first = RunGate();
  Must("git commit -q --allow-empty -m again");
  EXPECT_TRUE(RunGate("--changed").reused);
  EXPECT_EQ(Named("true", "--changed"), "HEAD");
  Evidence evidence;
  BlockReader().ReadAll(Must("assay evidence"), "the block", evidence);
  EXPECT_THAT(evidence.results, ElementsAre(testing::Field(&GateResult::commit, "")));
  EXPECT_EQ(RunGate().key, first.key);
}

}  // namespace
}  // namespace assay
