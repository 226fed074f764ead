#include "tools/assay/tree/overlay.h"

#include <fcntl.h>

namespace assay {
namespace {

bool IsSubmodule(const Entry* entry) { return entry != nullptr && entry->submodule(); }

Overlay OverlayOfTree(const Git& git, const Tree& old, const Tree& now,
                      const std::function<bool(const Entry&)>& chosen);

// For a path that is a submodule on at least one side.
void AddSubmodule(const Git& git, const std::string& path, const Entry* was, const Entry* is, Overlay& overlay) {
  const Git inside(git.folder() / path);
  const bool lacks_commit = !IsSubmodule(is) || (IsSubmodule(was) && inside.Try({"cat-file", "-e", was->id}).code != 0);
  if (lacks_commit) {
    throw NotMeasured(fmt::format("the old commit of the submodule {} is not here; fetch it", path));
  }
  const Tree wanted = IsSubmodule(was) ? inside.TreeOf(was->id) : Tree();
  const auto all = [](const Entry&) { return true; };
  for (auto& [below, file] : OverlayOfTree(inside, wanted, inside.TreeOf(is->id), all)) {
    overlay[path + "/" + below] = std::move(file);
  }
}

OverlayFile CheckedOut(const Git& git, const Entry& entry) {
  if (entry.mode == kModeLink) {
    return {entry.mode, git.Run({"cat-file", "blob", entry.id})};
  }
  return {entry.mode, git.Run({"cat-file", "--filters", "--path=" + entry.path, entry.id})};
}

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
      AddSubmodule(git, changed.path, was, is, overlay);
    } else if (was == nullptr) {
      overlay[changed.path] = std::nullopt;
    }
    if (was != nullptr && !was->submodule()) {
      overlay[changed.path] = CheckedOut(git, *was);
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
