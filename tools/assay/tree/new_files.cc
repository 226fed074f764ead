#include "tools/assay/tree/new_files.h"

#include <dirent.h>

#include <algorithm>
#include <memory>

#include "tools/assay/tree/own_logs.h"

namespace assay {
namespace {

constexpr std::size_t kPollsBeforeWatching = 10000;

bool IsFolder(std::string_view path) { return path.ends_with('/'); }

std::string_view WithoutSlash(std::string_view path) { return path.substr(0, path.size() - (IsFolder(path) ? 1 : 0)); }

// Some file systems leave the type out of a listing.
int TypeOf(const std::string& folder, const dirent& item) {
  if (item.d_type != DT_UNKNOWN) {
    return item.d_type;
  }
  return IFTODT(Lstat(folder + item.d_name).value_or(FileStat()).mode);
}

// The names of what git could store: files, links, and folders with a slash after them.
Strings ListNames(const std::string& folder) {
  Strings names;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  if (!stream) {
    return names;
  }
  while (const dirent* item = readdir(stream.get())) {
    const std::string_view name = item->d_name;
    if (name == "." || name == ".." || name == ".git") {
      continue;
    }
    const int type = TypeOf(folder, *item);
    if (type == DT_DIR) {
      names.push_back(std::string(name) + "/");
    } else if (type == DT_REG || type == DT_LNK) {
      names.emplace_back(name);
    }
  }
  return names;
}

bool HasEntryInside(const Tree& tree, std::string_view folder) {
  const auto next = std::ranges::lower_bound(tree, folder, std::less<>(), &Entry::path);
  return next != tree.end() && next->path.starts_with(folder);
}

// Erases a folder's path and all below it. They sort before the same name with '0', the character after the slash.
template <class Sorted>
void EraseFolder(Sorted& paths, const std::string& folder) {
  const auto end = folder.empty() ? paths.end() : paths.lower_bound(std::string(WithoutSlash(folder)) + '0');
  paths.erase(paths.lower_bound(folder), end);
}

}  // namespace

Strings NewFiles::Look() {
  const std::int64_t now_ns = FileTimeNow(workspace_.state());
  for (Strings folders = ChangedFolders(); !folders.empty();) {
    folders = Admit(workspace_.Unignored(UnknownPathsIn(std::move(folders), now_ns)));
  }
  Strings paths;
  for (const std::string& path : found_) {
    paths.emplace_back(WithoutSlash(path));
  }
  return paths;
}

std::string NewFiles::OnDisk(const std::string& path) const { return workspace_.root().native() + "/" + path; }

void NewFiles::UnwatchReported() {
  if (std::optional<NameSet> reported = events_->TakeChanged()) {
    unwatched_.merge(*reported);
    return;
  }
  for (const auto& [path, folder] : folders_) {
    unwatched_.insert(path);
  }
}

Strings NewFiles::ChangedFolders() {
  if (events_) {
    UnwatchReported();
  } else if (polls_ > kPollsBeforeWatching) {
    events_.emplace();
  }
  Strings changed;
  std::erase_if(unwatched_, [&](const std::string& path) {
    const auto known = folders_.find(path);
    if (known == folders_.end()) {
      return true;
    }
    const Folder& folder = known->second;
    const std::string on_disk = OnDisk(path);
    const bool watched = events_ && events_->Watch(path, on_disk);  // First, so that no change falls between the two.
    const bool same_names = folder.stat && folder.stat == Lstat(on_disk);
    const bool same_rules = !folder.rules || folder.rules == Lstat(on_disk + ".gitignore");
    ++polls_;
    if (!same_names || !same_rules) {
      changed.push_back(path);
    }
    return watched;
  });
  return changed;
}

// Lists the folders, and those below them that the snapshot knows. Returns the new names that only git can judge.
Strings NewFiles::UnknownPathsIn(Strings folders, std::int64_t now_ns) {
  Strings unknown;
  for (std::size_t i = 0; i < folders.size(); ++i) {
    for (const std::string& path : Relist(folders[i], now_ns)) {
      const std::string_view bare = WithoutSlash(path);
      if (IsOwnPath(bare) || workspace_.config().outputs.AnyMatches(bare, IsFolder(path))) {
        continue;
      }
      if (IsFolder(path) && HasEntryInside(before_.tree, path)) {
        folders_[path] = Folder();
        folders.push_back(path);
      } else {
        unknown.push_back(path);
      }
    }
  }
  return unknown;
}

// Forgets what has left a folder, and returns the paths that have come.
Strings NewFiles::Relist(const std::string& path, std::int64_t now_ns) {
  if (!folders_.contains(path)) {  // It went with a folder above it.
    return {};
  }
  const std::string on_disk = OnDisk(path);
  const std::optional<FileStat> rules = Lstat(on_disk + ".gitignore");
  const bool is_repository = !path.empty() && Lstat(on_disk + ".git") && !HasEntryInside(before_.tree, path);
  if (is_repository || rules != folders_[path].rules) {
    Forget(path);
  }
  unwatched_.insert(path);
  Folder& folder = folders_[path];
  const std::optional<FileStat> stat = Lstat(on_disk);
  folder.stat = stat && !WithinTick(*stat, now_ns) ? stat : std::nullopt;
  folder.rules = rules;
  if (is_repository) {
    found_.insert(path);
    return {};
  }
  found_.erase(path);
  return UpdateNames(path, folder);
}

Strings NewFiles::UpdateNames(const std::string& path, Folder& folder) {
  Strings come;
  std::unordered_set<std::string> gone = std::exchange(folder.names, {});
  for (const std::string& name : ListNames(OnDisk(path))) {
    if (auto seen = gone.extract(name)) {
      folder.names.insert(std::move(seen));
    } else if (FindEntry(before_.tree, WithoutSlash(path + name)) == nullptr) {
      folder.names.insert(name);
      come.push_back(path + name);
    }
  }
  for (const std::string& name : gone) {
    Forget(path + name);
  }
  return come;
}

void NewFiles::Forget(const std::string& path) {
  if (path.empty() || IsFolder(path)) {
    EraseFolder(found_, path);
    EraseFolder(folders_, path);
  } else {
    found_.erase(path);
  }
}

// Takes new paths that git would add, and returns the folders among them, which have yet to be listed.
Strings NewFiles::Admit(const Strings& paths) {
  if (paths.empty()) {
    return {};
  }
  Strings folders;
  for (const std::string& path : paths) {
    if (IsFolder(path)) {
      folders_[path] = Folder();
      folders.push_back(path);
    } else if (IsOwnLog(OnDisk(path))) {
      workspace_.NoteCreated({path});
    } else if (!Has(before_.written, path)) {
      found_.insert(path);
    }
  }
  return folders;
}

}  // namespace assay
