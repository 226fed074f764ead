// The GGUF writer that every fixture goes through.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/gguf/header.h"

namespace engine::gguf {

struct TensorDraft {
  TensorInfo info;  // The writer chooses the offset and the shard.
  // Makes the tensor's bytes when they are written, so that few are in memory at once. Without it the data is
  // a hole in the file, which reads as zeros and takes no disk.
  std::function<std::string()> data;
};

// A file to be written. It follows the alignment in its metadata, and ends with its last byte of header or data.
struct Draft {
  std::uint32_t version = 3;
  Metadata metadata;
  std::vector<TensorDraft> tensors;

  void Set(const std::string& key, Value value) { metadata.values.insert_or_assign(key, std::move(value)); }

  // Each of the `threads` makes one tensor at a time.
  void Write(const std::string& path, std::size_t threads = 1) const;

  // Writes one shard for each entry of `tensors_per_shard`, and returns their paths.
  std::vector<std::string> WriteSplit(const std::string& stem, const std::vector<std::size_t>& tensors_per_shard) const;
};

}  // namespace engine::gguf
