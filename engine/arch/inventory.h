// What a model needs room for, read from its header alone. Any architecture that names its routed experts the usual
// way has one.
#pragma once

#include <vector>

#include "engine/gguf/model_file.h"
#include "engine/quant/int8.h"

namespace engine::arch {

struct LayerInventory {
  std::uint64_t dense_bytes = 0;   // Attention, norms, the router and shared experts: read for every token.
  std::uint64_t kv_values = 0;     // Cached for each position.
  std::uint64_t experts = 0;       // 0 in a dense layer.
  std::uint64_t expert_bytes = 0;  // Of one.
  Form form = Form::kQ8Blocks32;   // Of the activation that meets the experts' down weights.
  std::vector<gguf::TensorInfo> expert_tensors;  // Each holds every expert's part, back to back.
};

struct Inventory {
  std::vector<LayerInventory> layers;  // Without the draft layers, which are never loaded.
  std::uint64_t draft_bytes = 0;
  std::uint64_t lookup_bytes = 0;  // An embedding that is not the output too: held, and read a row at a time.
  std::uint64_t head_bytes = 0;    // The other tensors outside the layers: read for every token.
  std::uint64_t experts_used = 0;  // 0 in a dense model.

  // Lengths of one token's activations, each the widest in any layer.
  std::uint64_t hidden = 0;
  std::uint64_t queries = 0;
  std::uint64_t dense_width = 0;
  std::uint64_t expert_width = 0;
  std::uint64_t vocabulary = 0;
};

// Refuses by name a missing key or tensor, a tensor of unknown type, and a layer index out of range.
Inventory ReadInventory(const gguf::ModelFile& file);

}  // namespace engine::arch
