#include "tools/assay/tree/hash_cache.h"

#include <algorithm>
#include <set>

#include "tools/assay/base/hash.h"

namespace assay {

HashCache::HashCache(fs::path file, std::string salt)
    : file_(std::move(file)), salt_(std::move(salt)), opened_ns_(FileTimeNow(file_.parent_path())) {
  const std::string text = ReadIfPresent(file_);
  const std::vector<std::string_view> fields = Split(text, '\0');
  if (fields.size() % 3 != 2 || fields.front() != salt_ || fields.back() != "end") {
    return;
  }
  entries_.reserve(fields.size() / 3);
  for (std::size_t i = 1; i + 3 < fields.size(); i += 3) {
    entries_.emplace(fields[i], Cached{std::string(fields[i + 1]), std::string(fields[i + 2])});
  }
}

const std::string* HashCache::Find(const std::string& path, const FileStat& stat) {
  const auto found = entries_.find(path);
  if (found == entries_.end() || found->second.stat != stat.Text()) {
    return nullptr;
  }
  found->second.used = true;
  return &found->second.value;
}

void HashCache::Store(const std::string& path, const FileStat& stat, std::string value) {
  if (WithinTick(stat, opened_ns_)) {
    return;
  }
  entries_[path] = {stat.Text(), std::move(value), true};
  changed_ = true;
}

void HashCache::Save(bool prune) {
  if (!changed_) {
    return;
  }
  std::string text = salt_ + '\0';
  for (const auto& [path, cached] : entries_) {
    if (cached.used || !prune) {
      text += path + '\0' + cached.stat + '\0' + cached.value + '\0';
    }
  }
  WriteAtomic(file_, text + "end");
  changed_ = false;
}

std::string CachedSha256(const fs::path& state, const fs::path& path) {
  HashCache cache(state / "sha256", "1");
  const auto hash_file = [&](const fs::path& file) {
    const std::optional<FileStat> stat = Stat(file);
    if (!stat || !stat->regular()) {
      throw NotMeasured(fmt::format("{} is not a regular file", file.string()));
    }
    if (const std::string* known = cache.Find(file, *stat)) {
      return *known;
    }
    const std::string hash = Hasher().AddFile(file).Hex();
    cache.Store(file, *stat, hash);
    return hash;
  };
  std::string hash;
  if (fs::is_directory(path)) {
    std::set<std::string> files;
    for (const auto& item : fs::recursive_directory_iterator(path, fs::directory_options::follow_directory_symlink)) {
      if (item.is_regular_file()) {
        files.insert(item.path());
      }
    }
    if (files.empty()) {
      throw NotMeasured(fmt::format("{} holds no file", path.string()));
    }
    Hasher all;
    for (const std::string& file : files) {
      all.Add(hash_file(file) + " " + Within(path, file).value() + '\0');
    }
    hash = all.Hex();
  } else {
    hash = hash_file(path);
  }
  cache.Save(false);
  return hash;
}

}  // namespace assay
