#include "tools/assay/sandbox/slot.h"

#include <unistd.h>

namespace assay {

Slot::Slot(const fs::path& state, const std::string& name, double wait_s) {
  fs::create_directories(ScratchFolder(state));
  const fs::path folder = fs::canonical(ScratchFolder(state));  // Observed paths have no links in them.
  for (int sibling = 0; !lock_; ++sibling) {
    path_ = folder / (sibling == 0 ? name : fmt::format("{}-{}", name, sibling));
    try {
      lock_.emplace(path_.native() + ".lock").Lock("a scratch copy", sibling == 0 ? wait_s : 0, [](const std::string&) {
      });
    } catch (const NotMeasured&) {
      lock_.reset();
    }
  }
}

bool IsBehindALink(const fs::path& file) { return fs::weakly_canonical(file.parent_path()) != file.parent_path(); }

void MakeRoom(const fs::path& root, const std::string& path) {
  for (std::size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
    const fs::path folder = root / path.substr(0, end);
    if (const std::optional<FileStat> stat = Lstat(folder); stat && !stat->folder()) {
      fs::remove(folder);
    }
  }
  fs::create_directories((root / path).parent_path());
  fs::remove_all(root / path);
}

void RemoveEmptyFoldersAbove(const fs::path& root, const std::string& path) {
  fs::path folder = fs::path(path).parent_path();
  while (!folder.empty() && rmdir((root / folder).c_str()) == 0) {
    folder = folder.parent_path();
  }
}

}  // namespace assay
