// What belongs to the tree when the disk and git's index disagree.
#include <gmock/gmock.h>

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

}  // namespace
}  // namespace assay
