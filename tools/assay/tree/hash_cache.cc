#include "tools/assay/tree/hash_cache.h"

#include <algorithm>
#include <set>

#include "tools/assay/base/hash.h"

namespace assay {
namespace {

std::string HashOfFile(const fs::path& file, HashCache& cache) {
  const std::optional<FileStat> stat = Stat(file);
  if (!stat || !stat->regular()) {
    throw NotMeasured(fmt::format("{} is not a regular file", file.string()));
  }
  if (const std::optional<std::string_view> known = cache.Find(file, *stat)) {
    return std::string(*known);
  }
  const std::string hash = Hasher().AddFile(file).Hex();
  cache.Store(file, *stat, hash);
  return hash;
}

std::string HashOfFolder(const fs::path& folder, HashCache& cache) {
  std::set<std::string> files;
  for (const auto& item : fs::recursive_directory_iterator(folder, fs::directory_options::follow_directory_symlink)) {
    if (item.is_regular_file()) {
      files.insert(item.path());
    }
  }
  if (files.empty()) {
    throw NotMeasured(fmt::format("{} holds no file", folder.string()));
  }
  Hasher all;
  for (const std::string& file : files) {
    all.Add(HashOfFile(file, cache) + " " + Within(folder, file).value() + '\0');
  }
  return all.Hex();
}

}  // namespace

HashCache::HashCache(fs::path file, std::string salt)
    : file_(std::move(file)), salt_(std::move(salt)), opened_ns_(FileTimeNow(file_.parent_path())) {
  const std::string& text = texts_.emplace_back(ReadIfPresent(file_));
  const std::vector<std::string_view> fields = Split(text, '\0');
  if (fields.size() % 3 != 2 || fields.front() != salt_ || fields.back() != "end") {
    return;
  }
  entries_.reserve(fields.size() / 3);
  for (std::size_t i = 1; i + 3 < fields.size(); i += 3) {
    entries_.emplace(fields[i], Cached{fields[i + 1], fields[i + 2]});
  }
}

std::optional<std::string_view> HashCache::Find(const std::string& path, const FileStat& stat) {
  const auto found = entries_.find(path);
  if (found == entries_.end() || found->second.stat != stat.Text()) {
    return std::nullopt;
  }
  found->second.used = true;
  return found->second.value;
}

void HashCache::Store(const std::string& path, const FileStat& stat, std::string value) {
  if (WithinTick(stat, opened_ns_)) {
    return;
  }
  const auto keep = [this](std::string text) -> std::string_view { return texts_.emplace_back(std::move(text)); };
  entries_[keep(path)] = {keep(stat.Text()), keep(std::move(value)), true};
  changed_ = true;
}

void HashCache::Save() {
  if (!changed_) {
    return;
  }
  std::string text = salt_ + '\0';
  for (const auto& [path, cached] : entries_) {
    if (cached.used) {
      fmt::format_to(std::back_inserter(text), "{1}{0}{2}{0}{3}{0}", '\0', path, cached.stat, cached.value);
    }
  }
  WriteAtomic(file_, text + "end");
  changed_ = false;
}

std::string CachedBlobId(HashCache& cache, Algorithm algorithm, const fs::path& root, const std::string& path,
                         const FileStat& stat) {
  if (const std::optional<std::string_view> known = cache.Find(path, stat)) {
    return std::string(*known);
  }
  const std::string id = BlobIdOfFile(algorithm, root / path, stat);
  cache.Store(path, stat, id);
  return id;
}

std::string CachedSha256(const fs::path& state, const fs::path& path) {
  // A cache for each path, since a shared one would be read and written whole for every gate's program.
  const fs::path folder = state / "hashes";
  fs::create_directories(folder);
  HashCache cache(folder / Sha256(path.native()).substr(0, 16), "1");
  const std::string hash = fs::is_directory(path) ? HashOfFolder(path, cache) : HashOfFile(path, cache);
  cache.Save();
  return hash;
}

}  // namespace assay
