#include "tools/assay/sandbox/run_folders.h"

#include <gmock/gmock.h>

#include <functional>
#include <utility>

namespace assay {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(RunFolders, NothingOfTheLastRunStays) {
  const TempFolder logs;
  const fs::path run = logs.path() / "gate/run";
  ResetRunFolder(run, "reports");
  ASSERT_TRUE(fs::is_directory(run / "reports"));
  for (const char* file : {"log", "card/journal", "reports/a.xml", "reports/reports/b.xml"}) {
    WriteAtomic(run / file, "old");
  }
  ResetRunFolder(run, "reports");
  EXPECT_THAT(ListFolder(run), ElementsAre("reports"));
  EXPECT_THAT(ListFolder(run / "reports"), IsEmpty());
}

TEST(RunFolders, ALinkInAFoldersPlaceIsRemovedAndNotFollowed) {
  for (const char* link : {"run", "run/reports"}) {
    const TempFolder logs;
    WriteAtomic(logs.path() / "other/file", "kept");
    fs::create_directories((logs.path() / link).parent_path());
    fs::create_symlink(logs.path() / "other", logs.path() / link);
    ResetRunFolder(logs.path() / "run", "reports");
    EXPECT_FALSE(fs::is_symlink(logs.path() / link));
    EXPECT_TRUE(fs::is_directory(logs.path() / "run/reports"));
    EXPECT_THAT(ListFolder(logs.path() / "other"), ElementsAre("file"));
  }
}

TEST(RunFolders, AnUnusedTemporaryFolderServesOneRunAtATime) {
  TempFolders folders;
  TempFolders::Lent first = folders.Take();
  const fs::path path = first.folder->path();
  folders.GiveBack(std::move(first));
  const TempFolders::Lent second = folders.Take();
  EXPECT_EQ(second.folder->path(), path);
  EXPECT_NE(folders.Take().folder->path(), path);
}

TEST(RunFolders, AUsedTemporaryFolderServesNoOtherRun) {
  const std::function<void(const fs::path&)> uses[] = {
      [](const fs::path& path) { WriteAtomic(path / "file", ""); },
      [](const fs::path& path) { fs::permissions(path, fs::perms::owner_read | fs::perms::owner_exec); },
      [](const fs::path& path) { fs::remove(path); },
  };
  for (const auto& use : uses) {
    for (const bool is_after_the_run : {false, true}) {
      TempFolders folders;
      TempFolders::Lent lent = folders.Take();
      const fs::path path = lent.folder->path();
      if (!is_after_the_run) {
        use(path);
      }
      folders.GiveBack(std::move(lent));
      if (is_after_the_run) {
        use(path);
      }
      EXPECT_NE(folders.Take().folder->path(), path);
      EXPECT_FALSE(fs::exists(path));
    }
  }
}

}  // namespace
}  // namespace assay
