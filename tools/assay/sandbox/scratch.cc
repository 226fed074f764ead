#include "tools/assay/sandbox/scratch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "tools/assay/sandbox/caches.h"
#include "tools/assay/sandbox/lent_paths.h"

namespace assay {
namespace {

constexpr double kEndingSeconds = 2;  // The children of the last holder may still be ending.

std::string KeyOf(const DiskFile& file) { return fmt::format("{:o} {}", file.stat.mode & 0170100, file.raw_id); }

Strings SharedPaths(const Workspace& workspace, const Snapshot& snapshot) {
  NameSet paths = LentPaths(workspace);
  std::erase_if(paths, [&](const std::string& path) {
    return IsAboveRoot(path) || snapshot.files.contains(path) || AnyBelow(snapshot.files, path) ||
           !Stat(workspace.root() / path);
  });
  return {paths.begin(), paths.end()};
}

}  // namespace

Scratch::Scratch(const Workspace& workspace, const Snapshot& snapshot, const std::string& name)
    : workspace_(workspace),
      snapshot_(snapshot),
      shared_(SharedPaths(workspace, snapshot)),
      slot_(workspace.state(), name, kEndingSeconds) {
  const std::string text = ReadIfPresent(root_.native() + ".files");
  const std::vector<std::string_view> fields = Split(text, '\0');
  for (std::size_t i = 0; i + 2 < fields.size(); i += 3) {
    placed_.emplace(fields[i], Placed{std::string(fields[i + 1]), std::string(fields[i + 2])});
  }
}

bool Scratch::Wanted(const std::string& path, const Overlay& overlay) const {
  const auto over = overlay.find(path);
  return over != overlay.end() ? over->second.has_value() : snapshot_.files.contains(path);
}

void Scratch::RemoveBuilt() {
  Walk(root_, [&](const std::string& path, const FileStat& stat) {
    const bool keep = stat.folder() ? AnyBelow(placed_, path) : placed_.contains(path);
    if (!keep) {
      fs::remove_all(root_ / path);
    }
    return keep;
  });
  Furnish();
}

// Returns whether there was anything to remove.
bool Scratch::RemoveUnwanted(const Overlay& overlay) {
  const auto remove_if_unwanted = [&](const auto& item) {
    if (Wanted(item.first, overlay)) {
      return false;
    }
    const fs::path file = root_ / item.first;
    if (!IsBehindALink(file) && !AnyBelow(snapshot_.files, item.first) && !AnyBelow(overlay, item.first)) {
      std::error_code below_a_file;
      fs::remove_all(file, below_a_file);
      RemoveEmptyFoldersAbove(root_, item.first);  // Python would import an empty folder.
    }
    return true;
  };
  return std::erase_if(placed_, remove_if_unwanted) > 0;
}

Place Scratch::place() const {
  Place place{root_, root_, CurrentEnv(), {slot_.lock()}, true};
  ClearGitLocation(place.env);
  place.env.erase("OLDPWD");
  place.env.emplace("CMAKE_EXPORT_COMPILE_COMMANDS", "ON");  // Generated mutants need it.
  UsePrivateCaches(place);
  return place;
}

void Scratch::Touch(const NameSet& paths) {
  if (!paths.empty()) {
    AwaitNextTick(root_.parent_path());
  }
  for (const std::string& path : paths) {
    const fs::path file = root_ / path;
    if (utimensat(AT_FDCWD, file.c_str(), nullptr, AT_SYMLINK_NOFOLLOW) != 0) {
      ThrowErrno("touch", file);
    }
    placed_.at(path).stat = Lstat(file).value().Text();
    unsaved_ = true;
  }
}

bool Scratch::IsRewritten(const std::string& path) const {
  const std::string copy = root_.native() + "/" + path;
  const std::optional<FileStat> stat = Lstat(copy);
  if (!stat || stat->folder()) {
    return true;
  }
  return placed_.at(path).stat != stat->Text() &&
         BlobIdOfFile(snapshot_.algorithm, copy, *stat) != snapshot_.files.at(path).raw_id;
}

NameSet Scratch::Rewritten(const Observation& observation) const {
  NameSet used;
  if (!observation.complete()) {
    std::ranges::copy(std::views::keys(snapshot_.files), std::inserter(used, used.end()));
  }
  for (const SeenFile& file : observation.files) {
    if (file.written() || (file.uses & Use::kContent) != 0) {
      used.insert(Within(root_, file.path).value_or(""));
    }
  }
  std::erase_if(used, [&](const std::string& path) { return !snapshot_.files.contains(path) || !IsRewritten(path); });
  return used;
}

// A link into the tree leads into the copy, and one out of it leads where it did.
OverlayFile Scratch::Rebased(const std::string& path, OverlayFile file) const {
  if (file.mode != kModeLink) {
    return file;
  }
  const fs::path target = ((workspace_.root() / path).parent_path() / file.bytes).lexically_normal();
  const std::optional<std::string> inside = Within(workspace_.root(), target);
  if (!inside) {
    file.bytes = target;
  }
  if (inside && file.bytes.starts_with('/')) {
    file.bytes = root_ / *inside;
  }
  return file;
}

void Scratch::CopyOriginal(const std::string& path, const DiskFile& file, const fs::path& to) const {
  if (pristine_.contains(path)) {
    return WriteOverlayFile(to, pristine_.at(path));
  }
  const fs::path from = workspace_.root() / path;
  const std::optional<FileStat> stat = Lstat(from);
  if (stat && stat->link() && BlobIdOfFile(snapshot_.algorithm, from, *stat) == file.raw_id) {
    return WriteOverlayFile(to, Rebased(path, {kModeLink, fs::read_symlink(from)}));
  }
  if (stat && stat->regular() && fs::copy_file(from, to)) {
    const bool untouched = Lstat(from) == file.stat && !WithinTick(file.stat, snapshot_.taken_ns);
    if (untouched || BlobIdOfFile(snapshot_.algorithm, to, Lstat(to).value()) == file.raw_id) {
      return;
    }
  }
  throw NotMeasured(fmt::format("{} was edited while it was being copied; run again", path));
}

void Scratch::Put(const std::string& path, const std::string& key, const std::function<void(const fs::path&)>& write) {
  const std::string to = root_.native() + "/" + path;
  Placed& placed = placed_[path];
  if (placed.key == key && placed.stat == Lstat(to).value_or(FileStat()).Text()) {
    return;
  }
  unsaved_ = true;
  if (!std::exchange(wrote_, true)) {
    AwaitNextTick(root_.parent_path());
  }
  MakeRoom(root_, path);
  write(to);
  placed = {key, Lstat(to).value().Text()};
}

void Scratch::PutFiles(const Overlay& overlay) {
  for (const auto& item : snapshot_.files) {
    const std::string& path = item.first;
    const bool overlaid = overlay.contains(path);
    if (overlaid && pristine_.contains(path)) {
      continue;
    }
    Put(path, KeyOf(item.second), [&](const fs::path& to) { CopyOriginal(path, item.second, to); });
    if (overlaid) {
      pristine_[path] = ReadOverlayFile(root_ / path).value();
    }
  }
  for (const auto& item : overlay) {
    if (!item.second) {
      continue;
    }
    Put(item.first, fmt::format("{:o} {}", item.second->mode, Sha256(item.second->bytes)),
        [&](const fs::path& to) { WriteOverlayFile(to, Rebased(item.first, *item.second)); });
  }
}

void Scratch::Furnish() const {
  for (const std::string& path : shared_) {
    if (Lstat(root_ / path)) {
      continue;
    }
    MakeRoom(root_, path);
    fs::create_symlink(workspace_.root() / path, root_ / path);
  }
  // A repository of its own, so that git in a gate does not find the user's.
  if (!Stat(root_ / ".git/HEAD")) {
    fs::create_directories(root_ / ".git/objects");
    fs::create_directories(root_ / ".git/refs");
    WriteAtomic(root_ / ".git/HEAD", "ref: refs/heads/none\n");
  }
}

bool Scratch::Sync(const Overlay& overlay) {
  fs::create_directories(root_);
  wrote_ = false;
  PutFiles(overlay);
  const bool changed = RemoveUnwanted(overlay) || wrote_;
  unsaved_ = unsaved_ || changed;
  Furnish();
  return changed;
}

void Scratch::Save() {
  if (!std::exchange(unsaved_, false)) {
    return;
  }
  std::string text;
  for (const auto& [path, placed] : placed_) {
    text += path + '\0' + placed.key + '\0' + placed.stat + '\0';
  }
  WriteAtomic(root_.native() + ".files", text);
}

}  // namespace assay
