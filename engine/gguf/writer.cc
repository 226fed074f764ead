#include "engine/gguf/writer.h"

#include <numeric>

#include "engine/bytes.h"
#include "engine/gguf/model_file.h"
#include "engine/run/workers.h"

namespace engine::gguf {

void Draft::Write(const std::string& path, std::size_t threads) const {
  std::string header(kMagic);
  Append(header, version);
  Append<std::uint64_t>(header, tensors.size());
  Append<std::uint64_t>(header, metadata.values.size());
  for (const auto& [key, value] : metadata.values) {
    header += Value::Text(key).encoded;
    Append(header, value.type);
    header += value.encoded;
  }
  const std::uint64_t alignment = Alignment(metadata);
  std::vector<std::uint64_t> offsets;
  std::uint64_t data_bytes = 0;
  for (const TensorDraft& tensor : tensors) {
    offsets.push_back(RoundUp(data_bytes, alignment));
    data_bytes = Sum({offsets.back(), tensor.info.Bytes()});
    header += Value::Text(tensor.info.name).encoded;
    Append<std::uint32_t>(header, tensor.info.shape.size());
    for (const std::uint64_t length : tensor.info.shape) Append(header, length);
    Append(header, tensor.info.type);
    Append(header, offsets.back());
  }

  const std::uint64_t data_start = tensors.empty() ? header.size() : RoundUp(header.size(), alignment);
  OutputFile file(path);
  file.WriteAt(0, header);
  Workers(threads).ForEach(tensors.size(), [&](std::size_t i) {
    if (!tensors[i].data) return;
    const TensorInfo& info = tensors[i].info;
    const std::string data = tensors[i].data();
    if (data.size() != info.Bytes()) {
      Refuse(Fault::kWrongShape, "tensor {} needs {} bytes and was given {}", info.name, info.Bytes(), data.size());
    }
    file.WriteAt(data_start + offsets[i], data);
  });
  file.Commit(Sum({data_start, data_bytes}));
}

std::vector<std::string> Draft::WriteSplit(const std::string& stem,
                                           const std::vector<std::size_t>& tensors_per_shard) const {
  const std::size_t total = std::accumulate(tensors_per_shard.begin(), tensors_per_shard.end(), std::size_t{0});
  if (total != tensors.size()) Refuse(Fault::kOutOfRange, "the shards take {} of {} tensors", total, tensors.size());
  std::vector<std::string> paths;
  auto next = tensors.begin();
  for (const std::size_t count : tensors_per_shard) {
    Draft shard{version, paths.empty() ? metadata : Metadata{}, {next, next + count}};
    next += count;
    shard.Set(kSplitIndexKey, Value::Integer(paths.size(), ValueType::kU16));
    shard.Set(kSplitCountKey, Value::Integer(tensors_per_shard.size(), ValueType::kU16));
    shard.Set(kSplitTensorsKey, Value::Integer(total, ValueType::kI32));
    paths.push_back(ShardPath(stem, paths.size(), tensors_per_shard.size()));
    shard.Write(paths.back());
  }
  return paths;
}

}  // namespace engine::gguf
