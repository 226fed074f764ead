// The engine's results as records. The command line and the gates both emit them through these.
#pragma once

#include "engine/gguf/model_file.h"
#include "records/engine_kinds.h"

namespace model {

inline records::GgufHeader Describe(const engine::gguf::ModelFile& file) {
  records::GgufHeader record{file.path(), file.architecture(), file.version()};
  record.keys = std::ssize(file.metadata().values);
  record.tensors = std::ssize(file.tensors());
  record.shards = std::ssize(file.shards());
  record.bytes_read = static_cast<std::int64_t>(file.bytes_read());
  for (const auto& shard : file.shards()) record.file_bytes += static_cast<std::int64_t>(shard.bytes);
  for (const auto& tensor : file.tensors()) {
    if (engine::FindTraits(tensor.type) == nullptr) record.unknown_tensors.push_back(tensor.name);
  }
  return record;
}

}  // namespace model
