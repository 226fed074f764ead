#include "tools/assay/sandbox/run_folders.h"

#include <optional>
#include <string>
#include <utility>

namespace assay {
namespace {

// The last run may have put a link in the folder's place.
void RemoveAllBut(const fs::path& folder, const std::string& kept) {
  if (!Lstat(folder).value_or(FileStat()).folder()) {
    fs::remove(folder);
  }
  for (const std::string& name : ListFolder(folder)) {
    if (name != kept) {
      fs::remove_all(folder / name);
    }
  }
}

// The times alone would miss a file that came within a tick of the clock.
bool IsUnused(const TempFolders::Lent& lent) {
  const fs::path& path = lent.folder->path();
  return Lstat(path) == lent.when_new && ListFolder(path).empty();
}

}  // namespace

void ResetRunFolder(const fs::path& folder, const std::string& inner) {
  RemoveAllBut(folder, inner);
  RemoveAllBut(folder / inner, "");
  fs::create_directories(folder / inner);
}

// A process that is no descendant of a run, such as a compile server, may write in its folder later.
TempFolders::Lent TempFolders::Take() {
  while (!unused_.empty()) {
    Lent lent = std::move(unused_.back());
    unused_.pop_back();
    if (IsUnused(lent)) {
      return lent;
    }
  }
  auto folder = std::make_unique<TempFolder>();
  // As in /tmp, a test that becomes another user can reach what it put there.
  fs::permissions(folder->path(), fs::perms::group_exec | fs::perms::others_exec, fs::perm_options::add);
  const FileStat when_new = Lstat(folder->path()).value();
  return {std::move(folder), when_new};
}

void TempFolders::GiveBack(Lent lent) {
  if (IsUnused(lent)) {
    unused_.push_back(std::move(lent));
  }
}

}  // namespace assay
