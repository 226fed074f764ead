// Hashes of files, kept between runs by inode, size and nanosecond mtime and ctime.
#pragma once

#include <deque>
#include <unordered_map>

#include "tools/assay/base/hash.h"

namespace assay {

class HashCache {
 public:
  // Starts empty when the file is absent, damaged or was written under another `salt`. Open it before taking the stats
  // that will be stored: a file that changed within a tick of this moment could change again unseen, and is not kept.
  HashCache(fs::path file, std::string salt);
  HashCache(const HashCache&) = delete;

  std::optional<std::string_view> Find(const std::string& path, const FileStat& stat);
  void Store(const std::string& path, const FileStat& stat, std::string value);

  // Entries that were neither found nor stored are dropped.
  void Save();

 private:
  struct Cached {
    std::string_view stat, value;
    bool used = false;
  };
  fs::path file_;
  std::string salt_;
  std::int64_t opened_ns_;
  std::deque<std::string> texts_;  // What the views point into: the file as it was read, and all that was stored since.
  std::unordered_map<std::string_view, Cached> entries_;
  bool changed_ = false;
};

// BlobIdOfFile, for a path below `root` that has this stat.
std::string CachedBlobId(HashCache& cache, Algorithm algorithm, const fs::path& root, const std::string& path,
                         const FileStat& stat);

// SHA-256 of a file, or of the names and contents of all files in a folder. Safe to call from several threads.
std::string CachedSha256(const fs::path& state, const fs::path& path);

}  // namespace assay
