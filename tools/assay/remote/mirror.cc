#include "tools/assay/remote/mirror.h"

#include "tools/assay/sandbox/lent_paths.h"
#include "tools/assay/tree/hash_cache.h"

namespace assay {
namespace {

constexpr double kEndingSeconds = 3;  // The last connection's server may still be ending.

std::string AsStray(const std::string& path, const FileStat& stat) { return stat.folder() ? path + "/" : path; }

}  // namespace

Mirror::Mirror(const fs::path& project, const std::string& name)
    : slot_(project, name.empty() ? "tree" : "tree_" + name, kEndingSeconds) {
  fs::create_directories(root());
}

void Mirror::Remove(const std::string& path) const {
  const fs::path file = root() / path;
  std::error_code kept;  // It is absent, or a folder that holds something.
  if (!IsBehindALink(file) && fs::remove(file, kept)) {
    RemoveEmptyFoldersAbove(root(), path);
  }
}

void Mirror::Relist(const ListingChanges& changes, bool from_nothing, Algorithm algorithm) {
  found_.algorithm = algorithm;
  if (changes.empty() && !from_nothing) {
    return;
  }
  Listing listing = from_nothing ? Listing() : kept_.listing;
  Apply(changes, listing);
  for (const auto& [path, listed] : kept_.listing) {
    const auto now = listing.find(path);
    if (listed.on_disk() && (now == listing.end() || !now->second.on_disk())) {
      Remove(path);
    }
  }
  WriteListing(Beside(".listing"), listing);
  kept_.listing = std::move(listing);
}

void Mirror::Lend(const Strings& paths) {
  lent_.insert(paths.begin(), paths.end());
  for (const std::string& name : PythonEnvironments(first())) {
    lent_.insert(name);
  }
  for (const std::string& path : lent_) {
    const bool is_listed = kept_.listing.contains(path) || AnyBelow(kept_.listing, path);
    if (!is_listed && Stat(first() / path) && !Stat(root() / path)) {
      MakeRoom(root(), path);
      fs::create_symlink(first() / path, root() / path);
    }
  }
}

// A folder may also ignore itself, which the other end cannot see.
bool Mirror::IsLent(const std::string& path) const {
  return lent_.contains(path) || Contains("\n" + ReadStart(root() / path / ".gitignore", 256) + "\n", "\n*\n");
}

Mirror::Survey Mirror::Look() {
  HashCache ids(Beside(".ids"), found_.algorithm == Algorithm::kSha1 ? "sha1" : "sha256");
  found_.taken_ns = FileTimeNow(root().parent_path());
  found_.files.clear();
  Survey survey;
  Walk(root(), [&](const std::string& path, const FileStat& stat) {
    const auto listed = kept_.listing.find(path);
    if (listed == kept_.listing.end() || !listed->second.on_disk()) {
      const bool holds_listed = stat.folder() && AnyBelow(kept_.listing, path);
      if (!holds_listed && !IsOwnPath(path) && !IsLent(path)) {
        survey.strays.push_back(AsStray(path, stat));
      }
      return holds_listed;
    }
    const Listed& wanted = listed->second;
    if (DiskModeOf(stat) == wanted.disk_mode &&
        CachedBlobId(ids, found_.algorithm, root(), path, stat) == wanted.disk_id) {
      found_.files[path] = {stat, wanted.disk_id};
    }
    return false;
  });
  ids.Save();
  for (const auto& [path, listed] : kept_.listing) {
    if (listed.on_disk() && !found_.files.contains(path)) {
      survey.wanted.push_back(path);
    }
  }
  must_look_ = !survey.wanted.empty();
  return survey;
}

Strings Mirror::Sweep(const Strings& strays) const {
  Strings inside;
  for (const std::string& stray : strays) {
    Remove(std::string(Trim(stray, "/")));
    for (const std::string& name : stray.ends_with('/') ? ListFolder(root() / stray) : Strings()) {
      if (!IsLent(stray + name)) {
        inside.push_back(AsStray(stray + name, Lstat(root() / stray / name).value_or(FileStat())));
      }
    }
  }
  return inside;
}

void Mirror::Put(const Piece& piece) {
  if (piece.mode != 0) {
    MakeRoom(root(), piece.path);
  }
  WritePiece(root() / piece.path, piece);
}

Snapshot Mirror::Finish() {
  if (const Strings wrong = must_look_ ? Look().wanted : Strings(); !wrong.empty()) {
    throw NotMeasured(fmt::format("{} changed while the tree was being sent; run again", Printable(Some(wrong))));
  }
  for (const auto& [path, listed] : kept_.listing) {
    if (listed.mode != 0) {
      found_.tree.push_back({path, listed.mode, listed.id});
    }
  }
  return std::move(found_);
}

}  // namespace assay
