#include "tools/assay/sandbox/scratch.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "tools/assay/base/glob.h"
#include "tools/assay/tree/build_files.h"
#include "tools/assay/tree/hash_cache.h"

namespace assay {
namespace {

std::string KeyOf(const DiskFile& file) { return fmt::format("{:o} {}", file.stat.mode & 0170100, file.raw_id); }

bool AnyBelow(const auto& paths, const std::string& folder) {
  const auto next = paths.lower_bound(folder + "/");
  return next != paths.end() && next->first.starts_with(folder + "/");
}

}  // namespace

Scratch::Scratch(const Workspace& workspace, const Snapshot& snapshot, const std::string& name)
    : workspace_(workspace), snapshot_(snapshot) {
  const fs::path folder = workspace.state() / "scratch";
  fs::create_directories(folder);
  for (int sibling = 0; !lock_; ++sibling) {
    root_ = folder / (sibling == 0 ? name : fmt::format("{}-{}", name, sibling));
    try {  // A short wait, since the last holder's children may still be ending.
      lock_.emplace(Beside(".lock")).Lock("a scratch copy", sibling == 0 ? 2 : 0, [](const std::string&) {});
    } catch (const NotMeasured&) {
      lock_.reset();
    }
  }
  if (Stat(Beside(".open"))) {
    RequireCleanBuild();  // Its last user was killed, and may have left anything.
  }
  Append(Beside(".open"), "");
  const std::string text = ReadIfPresent(Beside(".files"));
  const std::vector<std::string_view> fields = Split(text, '\0');
  for (std::size_t i = 0; i + 2 < fields.size(); i += 3) {
    placed_.emplace(fields[i], Placed{std::string(fields[i + 1]), std::string(fields[i + 2])});
  }
}

Scratch::~Scratch() {
  std::error_code ignored;
  if (std::uncaught_exceptions() == 0) {
    fs::remove(Beside(".open"), ignored);
  }
}

void Scratch::RequireCleanBuild() const { WriteAtomic(Beside(".shape"), "tainted"); }

// The root is part of it, since a build folder that was moved with the project still points at its old place.
std::string Scratch::Shape(const Overlay& overlay) const {
  Hasher shape;
  shape.Add(root_.native());
  for (const auto& [path, file] : overlay) {
    if (!file || !snapshot_.files.contains(path) || file->mode == kModeLink || IsBuildFile(path)) {
      shape.Add(path + '\0' + (file ? Sha256(file->bytes) : "-"));
    }
  }
  return shape.Hex();
}

bool Scratch::Wanted(const std::string& path, const Overlay& overlay) const {
  const auto over = overlay.find(path);
  return over != overlay.end() ? over->second.has_value() : snapshot_.files.contains(path);
}

void Scratch::RemoveBuilt(const Overlay& overlay) {
  Walk(root_, [&](const std::string& path, const FileStat& stat) {
    const bool keep =
        stat.folder() ? AnyBelow(snapshot_.files, path) || AnyBelow(overlay, path) : Wanted(path, overlay);
    if (!keep) {
      fs::remove_all(root_ / path);
    }
    return keep;
  });
}

// Returns whether there was anything to remove.
bool Scratch::RemoveUnwanted(const Overlay& overlay) {
  const auto remove_if_unwanted = [&](const auto& item) {
    if (Wanted(item.first, overlay)) {
      return false;
    }
    const fs::path file = root_ / item.first;
    const bool behind_a_link = fs::weakly_canonical(file.parent_path()) != file.parent_path();
    if (!behind_a_link) {
      fs::remove_all(file);
    }
    return true;
  };
  return std::erase_if(placed_, remove_if_unwanted) > 0;
}

Place Scratch::place() const {
  Place place{root_, Beside(".turn"), CurrentEnv(), {lock_->fd()}, true};
  ClearGitLocation(place.env);
  place.env.erase("OLDPWD");
  return place;
}

void Scratch::Touch(const std::string& path) {
  const fs::path file = root_ / path;
  if (utimensat(AT_FDCWD, file.c_str(), nullptr, AT_SYMLINK_NOFOLLOW) != 0) {
    ThrowErrno("touch", file);
  }
  placed_.at(path).stat = Lstat(file).value().Text();
}

Tree Scratch::Rewritten() const {
  Tree rewritten;
  for (const auto& [path, placed] : placed_) {
    const fs::path copy = root_ / path, original = workspace_.root() / path;
    if (placed.stat == Lstat(copy).value_or(FileStat()).Text() || !snapshot_.files.contains(path)) {
      continue;
    }
    const Entry* entry = snapshot_.Holder(path);
    const bool same = Stat(copy) && Stat(original) &&
                      CachedSha256(workspace_.state(), copy) == CachedSha256(workspace_.state(), original);
    if (!same && entry != nullptr) {
      rewritten.push_back(*entry);
    }
  }
  return rewritten;
}

// A link or a file where a folder belongs would send the write elsewhere.
void Scratch::MakeRoom(const std::string& path) const {
  for (std::size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
    const fs::path folder = root_ / path.substr(0, end);
    if (const std::optional<FileStat> stat = Lstat(folder); stat && !stat->folder()) {
      fs::remove(folder);
    }
  }
  fs::create_directories((root_ / path).parent_path());
  fs::remove_all(root_ / path);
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
  if (written_.empty()) {
    AwaitNextTick(root_.parent_path());
  }
  written_.push_back(path);
  MakeRoom(path);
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

void Scratch::LinkShared() const {
  for (const std::string& path : workspace_.config().mutants.share) {
    if (Lstat(root_ / path) || !Stat(workspace_.root() / path)) {
      continue;
    }
    MakeRoom(path);
    fs::create_symlink(workspace_.root() / path, root_ / path);
  }
}

Scratch::Synced Scratch::Sync(const Overlay& overlay) {
  fs::create_directories(root_);
  const std::string shape = Shape(overlay);
  const bool emptied = shape != ReadIfPresent(Beside(".shape"));
  if (emptied) {
    RequireCleanBuild();
    RemoveBuilt(overlay);
    WriteAtomic(Beside(".shape"), shape);
  }
  written_.clear();
  PutFiles(overlay);
  const bool removed = RemoveUnwanted(overlay);
  LinkShared();
  // A repository of its own, so that git in a gate does not find the user's.
  if (!Stat(root_ / ".git/HEAD")) {
    Git(root_).Run({"init", "--quiet", "--template="});
  }
  // A record that lags behind costs the next process a copy of the last overlay's files, and misleads nobody.
  const bool changed = removed || !written_.empty();
  if (changed && (overlay.empty() || emptied)) {
    SavePlaced();
  }
  return {emptied, written_};
}

void Scratch::SavePlaced() const {
  std::string text;
  for (const auto& [path, placed] : placed_) {
    text += path + '\0' + placed.key + '\0' + placed.stat + '\0';
  }
  WriteAtomic(Beside(".files"), text);
}

}  // namespace assay
