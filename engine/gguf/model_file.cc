#include "engine/gguf/model_file.h"

#include <unistd.h>

#include "engine/text.h"

namespace engine::gguf {
namespace {

struct OpenShard {
  ModelFile::Shard shard;
  Header header;
  std::uint64_t index = 0;
  std::uint64_t count = 0;  // 0 or 1 in a file that is whole.
};

OpenShard Open(const std::string& path) {
  const InputFile file(path);
  return Within(path, [&] {
    OpenShard opened{{path, file.size()}};
    opened.header = ReadHeader(file);
    opened.index = opened.header.metadata.Count(kSplitIndexKey).value_or(0);
    opened.count = opened.header.metadata.Count(kSplitCountKey).value_or(0);
    return opened;
  });
}

OpenShard OpenSibling(const std::string& stem, std::uint64_t index, std::uint64_t count) {
  const std::string path = ShardPath(stem, index, count);
  if (access(path.c_str(), F_OK) != 0) Refuse(Fault::kMissing, "missing shard {} of {}: {}", index + 1, count, path);
  OpenShard opened = Open(path);
  if (opened.index != index || opened.count != count) {
    Refuse(Fault::kMalformed, "{}: its header says that it is shard {} of {}", path, opened.index + 1, opened.count);
  }
  return opened;
}

}  // namespace

std::string ShardPath(std::string_view stem, std::uint64_t index, std::uint64_t count) {
  return fmt::format("{}-{:05}-of-{:05}.gguf", stem, index + 1, count);
}

ModelFile::ModelFile(const std::string& path) {
  OpenShard given = Open(path);
  if (given.count <= 1) {
    Add(given.shard, std::move(given.header));
    return;
  }
  const std::string suffix = ShardPath("", given.index, given.count);
  if (given.index >= given.count || !path.ends_with(suffix)) {
    Refuse(Fault::kMissing, "{} is shard {} of {}, and the others cannot be found unless its name ends in {}", path,
           given.index + 1, given.count, suffix);
  }
  const std::string stem = path.substr(0, path.size() - suffix.size());
  for (std::uint64_t i = 0; i < given.count; ++i) {
    OpenShard next = i == given.index ? given : OpenSibling(stem, i, given.count);
    Add(next.shard, std::move(next.header));
  }
  const std::uint64_t declared = metadata().Count(kSplitTensorsKey).value_or(tensors().size());
  if (declared != tensors().size()) {
    Refuse(Fault::kMalformed, "{}: the shards hold {} tensors, but {} is {}", path, tensors().size(), kSplitTensorsKey,
           declared);
  }
}

void ModelFile::Add(const Shard& shard, Header header) {
  if (shards_.empty()) {
    whole_.version = header.version;
    whole_.metadata = std::move(header.metadata);
  }
  whole_.bytes_read += header.bytes_read;
  for (TensorInfo& tensor : header.tensors) {
    if (!index_.emplace(tensor.name, whole_.tensors.size()).second) {
      Refuse(Fault::kMalformed, "{}: tensor {} appears twice", shard.path, Printable(tensor.name));
    }
    tensor.shard = shards_.size();
    whole_.tensors.push_back(std::move(tensor));
  }
  shards_.push_back(shard);
}

const TensorInfo* ModelFile::Find(std::string_view name) const {
  const auto found = index_.find(name);
  return found == index_.end() ? nullptr : &whole_.tensors[found->second];
}

const TensorInfo& ModelFile::Get(std::string_view name) const {
  const TensorInfo* tensor = Find(name);
  if (tensor == nullptr) Refuse(Fault::kMissing, "missing tensor {}", name);
  return *tensor;
}

TensorData::TensorData(const ModelFile& file) {
  for (const ModelFile::Shard& shard : file.shards()) {
    const InputFile input(shard.path);
    if (input.size() < shard.bytes) Refuse(Fault::kTruncated, "{} was truncated after it was opened", shard.path);
    shards_.push_back({input.stamp(), input.Map()});
  }
}

void TensorData::RefuseChanged() const {
  for (const Mapped& shard : shards_) shard.file.RefuseChanged();
}

std::pair<std::string, std::uint64_t> TensorData::Locate(const char* byte) const {
  for (const auto& [file, map] : shards_) {
    const std::uint64_t offset = reinterpret_cast<std::uintptr_t>(byte) - reinterpret_cast<std::uintptr_t>(map.get());
    if (offset < file.size) return {file.path, offset};
  }
  Refuse(Fault::kOutOfRange, "these weights are not in the model's files");
}

}  // namespace engine::gguf
