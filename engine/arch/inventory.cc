#include "engine/arch/inventory.h"

#include <algorithm>
#include <charconv>

#include "engine/arch/keys.h"
#include "engine/text.h"

namespace engine::arch {
namespace {

using gguf::TensorInfo;

struct LayerName {
  std::uint64_t index = 0;
  std::string_view rest;
};

std::optional<LayerName> ParseLayerName(std::string_view name, std::uint64_t layers) {
  const std::string_view prefix = tensor::kLayerPrefix;
  if (!name.starts_with(prefix)) return std::nullopt;
  LayerName parsed;
  const auto [end, error] = std::from_chars(name.data() + prefix.size(), name.data() + name.size(), parsed.index);
  parsed.rest = name.substr(end - name.data());
  if (error != std::errc() || parsed.index >= layers || !parsed.rest.starts_with('.')) {
    Refuse(Fault::kOutOfRange, "tensor {}: its layer index is out of range for {} layers", Printable(name), layers);
  }
  parsed.rest.remove_prefix(1);
  return parsed;
}

// A key that holds one count for all layers, or one for each.
std::uint64_t CountInLayer(const gguf::Metadata& metadata, const std::string& key, std::size_t layer,
                           std::optional<std::uint64_t> fallback) {
  const auto counts = metadata.Integers(key);
  if (!counts && fallback) return *fallback;
  if (!counts) gguf::RefuseMissingKey(key);
  const std::size_t index = counts->size() == 1 ? 0 : layer;
  if (index >= counts->size() || (*counts)[index] < 0)
    Refuse(Fault::kMalformed, "{} has no count for layer {}", key, layer);
  return (*counts)[index];
}

void ReadAttention(const gguf::Metadata& metadata, const Keys& keys, Inventory& inventory) {
  for (std::size_t i = 0; i < inventory.layers.size(); ++i) {
    const std::uint64_t heads = CountInLayer(metadata, keys.Name(key::kHeads), i, {});
    if (heads == 0) continue;
    const std::uint64_t key_length = keys.Positive(key::kKeyLength, inventory.hidden / heads);
    // Latent attention reads its values out of the cached key.
    const bool latent = keys.Count(key::kLatentKeyLength) != 0;
    const std::uint64_t value_length = keys.Positive(key::kValueLength, key_length);
    const std::uint64_t kv_heads = CountInLayer(metadata, keys.Name(key::kKvHeads), i, heads);
    inventory.layers[i].kv_values = Product({kv_heads, key_length + (latent ? 0 : value_length)});
    inventory.queries = std::max(inventory.queries, Product({heads, std::max(key_length, value_length)}));
  }
}

void AddExperts(const TensorInfo& info, const Keys& keys, LayerInventory& layer) {
  layer.experts = keys.Positive(key::kExperts, {}, kMaxExperts);
  if (info.shape.empty() || info.shape.back() != layer.experts || info.Bytes() == 0 ||
      info.Bytes() % layer.experts != 0) {
    Refuse(Fault::kWrongShape, "tensor {} has the wrong shape {} for {} experts", Printable(info.name),
           gguf::ShapeText(info.shape), layer.experts);
  }
  layer.expert_tensors.push_back(info);
  layer.expert_bytes = Sum({layer.expert_bytes, info.Bytes() / layer.experts});
}

void AddTensor(const TensorInfo& info, const Keys& keys, bool tied, Inventory& inventory) {
  const auto add = [&](std::uint64_t& total) { total = Sum({total, info.Bytes()}); };
  const std::optional<LayerName> name = ParseLayerName(info.name, keys.AllLayers());
  if (!name) return add(info.name == tensor::kEmbedding && !tied ? inventory.lookup_bytes : inventory.head_bytes);
  if (name->index >= inventory.layers.size()) return add(inventory.draft_bytes);
  LayerInventory& layer = inventory.layers[name->index];
  const bool ffn = name->rest.starts_with(tensor::kFfnPrefix) && name->rest != tensor::kNormOfExperts;
  if (ffn && name->rest.find(tensor::kExpertMark) != std::string_view::npos) return AddExperts(info, keys, layer);
  add(layer.dense_bytes);
  if (ffn && info.shape.size() > 1 && name->rest != tensor::kRouter && info.shape[0] == inventory.hidden) {
    inventory.dense_width = std::max(inventory.dense_width, info.shape[1]);
  }
}

Inventory Read(const gguf::ModelFile& file) {
  const Keys keys(file);
  Inventory inventory;
  inventory.layers.resize(keys.TrunkLayers());
  inventory.hidden = keys.Positive(key::kHidden);
  const gguf::Shape& embedding = file.Get(tensor::kEmbedding).shape;
  if (embedding.size() < 2 || embedding[0] != inventory.hidden) {
    Refuse(Fault::kWrongShape, "tensor {} has the wrong shape {}", tensor::kEmbedding, gguf::ShapeText(embedding));
  }
  inventory.vocabulary = embedding[1];
  ReadAttention(file.metadata(), keys, inventory);
  const bool tied = file.Find(tensor::kOutput) == nullptr;
  for (const TensorInfo& info : file.tensors()) AddTensor(info, keys, tied, inventory);
  for (std::size_t i = 0; i < inventory.layers.size(); ++i) {
    LayerInventory& layer = inventory.layers[i];
    if (layer.dense_bytes == 0) Refuse(Fault::kMissing, "missing tensors {}*", tensor::InLayer(i, ""));
    // A router with nothing to route to would otherwise plan as a small dense layer.
    if (layer.experts == 0 && file.Find(tensor::InLayer(i, tensor::kRouter)) == nullptr) continue;
    const TensorInfo& down = file.Get(tensor::InLayer(i, tensor::kExpertDown));
    // Some architectures have no gate, but all have an up.
    if (file.Find(tensor::InLayer(i, tensor::kExpertGateUp)) == nullptr)
      file.Get(tensor::InLayer(i, tensor::kExpertUp));
    layer.form = FormOf(down.type);
    inventory.expert_width = std::max(inventory.expert_width, down.shape[0]);
    inventory.experts_used = keys.Positive(key::kExpertsUsed, {}, layer.experts);
  }
  return inventory;
}

}  // namespace

Inventory ReadInventory(const gguf::ModelFile& file) {
  return Within(file.path(), [&] { return Read(file); });
}

}  // namespace engine::arch
