#include "tools/assay/tree/disturbance.h"

#include <gmock/gmock.h>

#include "tools/assay/testing/project.h"

namespace assay::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAreArray;

class Watching : public testing::Test, public Project {
 public:
  Watching() {
    Must("mkdir -p src/deep docs empty/inner build; echo 1 | tee src/a src/deep/b docs/c build/old >/dev/null");
    Gate("inputs = ['src/', 'lib/f']\noutputs = ['*.log', '/out/']\n" + Plain("echo ok"));
    Commit();
  }

  void Start() {
    workspace_.emplace(root(), ParseConfig(Read("assay.toml")));
    snapshot_ = workspace_->Snap();
    watch_.emplace(*workspace_, snapshot_);
  }

  Strings EditedAfter(const std::string& script) {
    Must(script);
    return watch_->EditedInputs(workspace_->config().gates.front());
  }

  Strings CreatedAfter(const std::string& script) {
    Must(script);
    return watch_->Created();
  }

  void ExpectToAgreeWithGit(const std::function<Strings()>& look) const {
    for (const char* change : {
             "touch empty/inner/x ':(odd' src/deep/y build/ignored",
             "mkdir -p n/e/w; touch n/e/w/z n/e.txt n0; ln -s src link; mkfifo pipe",
             "echo z >n/.gitignore",
             "echo '*.txt' >n/.gitignore",
             "mv n m; rm src/deep/y",
             "git init -q m/e",
             "rm -rf m/e/.git",
             "mv src/deep $OUTSIDE; mv m/e src/deep; mkdir -p m/e/w; touch m/e/w/again",
             "touch m/e/w/later src/deep/w/later",
             "rm -r empty; ln -s m empty",
             "echo '# nothing' >.gitignore",
         }) {
      Must(change);
      const Strings created = look();
      const std::string others = ReplaceAll(Must("git ls-files --others --exclude-standard"), "/\n", "\n");
      EXPECT_THAT(created, UnorderedElementsAreArray(Split(others, '\n'))) << change;
    }
  }

 protected:
  std::optional<Workspace> workspace_;
  Snapshot snapshot_;
  std::optional<TreeWatch> watch_;
};

TEST_F(Watching, AGateAnswersOnlyForItsOwnInputs) {
  Must("git init -q lib; cd lib; echo 1 >f; git add f; git commit -qm f");
  Start();
  EXPECT_THAT(EditedAfter("echo 22 >docs/c"), IsEmpty());
  EXPECT_THAT(EditedAfter("echo 2 >src/a; rm src/deep/b; echo 2 >lib/f"), ElementsAre("lib", "src/a", "src/deep/b"));
  EXPECT_EQ(watch_->Edited().size(), 4);
}

TEST_F(Watching, NewFilesAreThoseThatGitWouldAdd) {
  Start();
  EXPECT_THAT(watch_->Created(), IsEmpty());
  ExpectToAgreeWithGit([&] { return watch_->Created(); });
}

TEST_F(Watching, ALongRunStopsPollingEveryFolderAndStillMissesNothing) {
  constexpr std::size_t kFolders = 500;
  Must(fmt::format("mkdir -p many/{{1..{}}}", kFolders));
  Start();
  NewFiles files(*workspace_, snapshot_);
  const auto look_until_quiet = [&] {  // A folder is polled for as long as its times are too new to be trusted.
    for (int looks = 0; looks < 2500; ++looks) {
      AwaitNextTick(outside());
      const std::size_t before = files.polls();
      files.Look();
      if (files.polls() == before) {
        return true;
      }
    }
    return false;
  };
  ASSERT_TRUE(look_until_quiet());
  ExpectToAgreeWithGit([&] {
    const Strings found = files.Look();
    look_until_quiet();
    return found;
  });
}

TEST_F(Watching, OutputsAreNotNewFilesAndTheRestAreNotedOnce) {
  Start();
  EXPECT_THAT(CreatedAfter("mkdir out; touch out/x a.log stray"), ElementsAre("stray"));
  EXPECT_THAT(CreatedAfter("touch more"), ElementsAre("more", "stray"));
  EXPECT_THAT(workspace_->Created(), ElementsAre("stray", "more"));
}

TEST_F(Watching, GitIsAskedOnlyAboutNamesThatAreNew) {
  const fs::path trace = outside() / "trace";
  setenv("GIT_TRACE", trace.c_str(), 1);
  Start();
  unsetenv("GIT_TRACE");
  EXPECT_THAT(CreatedAfter("touch stray"), ElementsAre("stray"));
  const std::string calls = ReadFile(trace);
  ASSERT_THAT(calls, testing::HasSubstr("check-ignore"));
  for (int gate = 0; gate < 3; ++gate) {
    EXPECT_THAT(CreatedAfter("touch . src build/$RANDOM $RANDOM.log"), ElementsAre("stray"));
    EXPECT_THAT(EditedAfter("true"), IsEmpty());
  }
  EXPECT_EQ(ReadFile(trace), calls);
}

TEST_F(Watching, ACopyWithNoHistoryIsWatchedToo) {
  Must("rm -rf .git");
  Start();
  EXPECT_THAT(CreatedAfter("touch build/ignored empty/inner/x"), ElementsAre("empty/inner/x"));
  EXPECT_THAT(EditedAfter("echo 2 >src/a"), ElementsAre("src/a"));
}

}  // namespace
}  // namespace assay::test
