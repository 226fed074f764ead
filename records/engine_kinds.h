// The kinds that the engine's command line and gates emit.
#pragma once

#include "records/record.h"

namespace records {

struct GgufHeader {
  static constexpr KindName kKind{"gguf_header", 1, "What the header of a GGUF model holds."};
  std::string file;
  std::string architecture;
  std::int64_t gguf_version = 0;
  std::int64_t keys = 0;
  std::int64_t tensors = 0;
  std::int64_t shards = 0;
  std::int64_t file_bytes = 0;
  std::int64_t bytes_read = 0;
  std::vector<std::string> unknown_tensors;

  FieldList Fields() {
    return {{"file", &file, "The file, or the first shard."},
            {"architecture", &architecture, "The architecture that it names; empty when it names none."},
            {"gguf_version", &gguf_version, "The format's version."},
            {"keys", &keys, "Metadata keys."},
            {"tensors", &tensors, "Tensors, over all shards."},
            {"shards", &shards, "Files that the model is made of."},
            {"file_bytes", &file_bytes, "Their size together."},
            {"bytes_read", &bytes_read, "Bytes read from them to learn this."},
            {"unknown_tensors", &unknown_tensors, "Names of the tensors whose type is unknown."}};
  }
};

struct Readback {
  static constexpr KindName kKind{"readback", 1, "Rows read back from a card into a destination full of NaN."};
  std::string card;
  std::string compute;
  std::string cuda_driver;
  std::int64_t rows = 0;
  std::int64_t width = 0;
  std::int64_t wrong_values = 0;

  FieldList Fields() {
    return {{"card", &card, "The card's name."},
            {"compute", &compute, "Its compute capability."},
            {"cuda_driver", &cuda_driver, "The CUDA version that its driver supports."},
            {"rows", &rows, "Rows read."},
            {"width", &width, "Floats in a row."},
            {"wrong_values", &wrong_values, "Values that differ from the card's."}};
  }
};

inline std::vector<Kind> EngineKinds() { return KindsOf<GgufHeader, Readback>(); }

}  // namespace records
