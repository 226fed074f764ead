#include "tools/assay/tree/overlay.h"

#include <fcntl.h>

namespace assay {
namespace {

bool IsSubmodule(const Entry* entry) { return entry != nullptr && entry->submodule(); }

Overlay OverlayOfTree(const Git& git, const Tree& old, const Tree& now,
                      const std::function<bool(const Entry&)>& chosen) {
  Overlay overlay;
  for (const Entry& changed : Differences(now, old)) {
    if (!chosen(changed)) {
      continue;
    }
    const Entry* was = FindEntry(old, changed.path);
    const Entry* is = FindEntry(now, changed.path);
    if (IsSubmodule(was) || IsSubmodule(is)) {
      const Git inside(git.folder() / changed.path);
      if (!IsSubmodule(is) || (IsSubmodule(was) && inside.Try({"cat-file", "-e", was->id}).code != 0)) {
        throw NotMeasured(fmt::format("the old commit of the submodule {} is not here; fetch it", changed.path));
      }
      overlay.merge([&] {
        Overlay prefixed;
        const Tree wanted = IsSubmodule(was) ? inside.TreeOf(was->id) : Tree();
        for (auto& [path, file] :
             OverlayOfTree(inside, wanted, inside.TreeOf(is->id), [](const Entry&) { return true; })) {
          prefixed[changed.path + "/" + path] = std::move(file);
        }
        return prefixed;
      }());
    }
    if (was == nullptr) {
      if (!is->submodule()) {
        overlay[changed.path] = std::nullopt;
      }
    } else if (was->mode == kModeLink) {
      overlay[changed.path] = {was->mode, git.Run({"cat-file", "blob", was->id})};
    } else if (!was->submodule()) {
      overlay[changed.path] = {was->mode, git.Run({"cat-file", "--filters", "--path=" + changed.path, was->id})};
    }
  }
  return overlay;
}

}  // namespace

std::optional<OverlayFile> ReadOverlayFile(const fs::path& path) {
  const std::optional<FileStat> stat = Lstat(path);
  if (stat && stat->link()) {
    return OverlayFile{kModeLink, fs::read_symlink(path)};
  }
  if (!stat || !stat->regular()) {
    return std::nullopt;
  }
  return OverlayFile{stat->executable() ? kModeExecutable : kModeFile, ReadFile(path)};
}

void WriteOverlayFile(const fs::path& path, const OverlayFile& file) {
  fs::create_directories(path.parent_path());
  fs::remove_all(path);
  if (file.mode == kModeLink) {
    return fs::create_symlink(file.bytes, path);
  }
  if (!WriteAll(Open(path, O_WRONLY | O_CREAT | O_EXCL, file.mode & 0777).get(), file.bytes)) {
    ThrowErrno("write", path);
  }
}

Overlay OverlayOfCommit(const Git& git, const std::string& commit, const Tree& tree,
                        const std::function<bool(const Entry&)>& chosen) {
  return OverlayOfTree(git, git.TreeOf(commit), tree, chosen);
}

}  // namespace assay
