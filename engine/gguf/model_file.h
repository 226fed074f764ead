// A GGUF model on disk: one file, or all the shards of a split one.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/gguf/header.h"

namespace engine::gguf {

inline constexpr const char* kSplitIndexKey = "split.no";
inline constexpr const char* kSplitCountKey = "split.count";
inline constexpr const char* kSplitTensorsKey = "split.tensors.count";

// "stem-00001-of-00003.gguf" for index 0 of 3.
std::string ShardPath(std::string_view stem, std::uint64_t index, std::uint64_t count);

class ModelFile {
 public:
  struct Shard {
    std::string path;
    std::uint64_t bytes;
  };

  // Reads headers only. `path` may be any shard; the metadata is the first shard's.
  explicit ModelFile(const std::string& path);

  const std::string& path() const { return shards_.front().path; }
  const std::vector<Shard>& shards() const { return shards_; }
  std::uint32_t version() const { return whole_.version; }
  const Metadata& metadata() const { return whole_.metadata; }
  const std::vector<TensorInfo>& tensors() const { return whole_.tensors; }
  std::uint64_t bytes_read() const { return whole_.bytes_read; }

  // Empty when the file names none.
  std::string architecture() const { return std::string(metadata().Text(kArchitectureKey).value_or("")); }

  // Null when there is no such tensor.
  const TensorInfo* Find(std::string_view name) const;

  // Refuses a missing tensor by name.
  const TensorInfo& Get(std::string_view name) const;

 private:
  void Add(const Shard& shard, Header header);

  std::vector<Shard> shards_;
  Header whole_;
  std::map<std::string, std::size_t, std::less<>> index_;
};

// The tensor data of a model, mapped read-only.
class TensorData {
 public:
  explicit TensorData(const ModelFile& file);
  const char* Of(const TensorInfo& tensor) const { return shards_[tensor.shard].map.get() + tensor.offset; }

  // Call it after reading weights: what came from a file that was cut or written to meanwhile is not the model.
  void RefuseChanged() const;

  // The file that a mapped byte comes from, and its offset there.
  std::pair<std::string, std::uint64_t> Locate(const char* byte) const;

 private:
  struct Mapped {
    FileStamp file;
    std::shared_ptr<const char> map;
  };
  std::vector<Mapped> shards_;
};

}  // namespace engine::gguf
