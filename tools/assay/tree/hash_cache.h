// Hashes of files, kept between runs by inode, size and nanosecond mtime and ctime.
#pragma once

#include <unordered_map>

#include "tools/assay/base/files.h"

namespace assay {

class HashCache {
 public:
  // Starts empty when the file is absent, damaged or was written under another `salt`. Open it before taking the stats
  // that will be stored: a file that changed within a tick of this moment could change again unseen, and is not kept.
  HashCache(fs::path file, std::string salt);

  const std::string* Find(const std::string& path, const FileStat& stat);
  void Store(const std::string& path, const FileStat& stat, std::string value);

  // With `prune`, entries that were neither found nor stored are dropped.
  void Save(bool prune);

 private:
  struct Cached {
    std::string stat, value;
    bool used = false;
  };
  fs::path file_;
  std::string salt_;
  std::int64_t opened_ns_;
  std::unordered_map<std::string, Cached> entries_;
  bool changed_ = false;
};

// SHA-256 of a file, or of the names and contents of all files in a folder. Safe to call from several threads.
std::string CachedSha256(const fs::path& state, const fs::path& path);

}  // namespace assay
