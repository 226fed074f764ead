#include "probes/batches.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "engine/arch/inventory.h"
#include "engine/error.h"
#include "engine/io/direct_file.h"

namespace probes {
namespace {

using engine::io::Range;
using Ranges = std::vector<Range>;

constexpr std::uint64_t kAlignment = engine::io::kDirectAlignment;

// `count` different numbers below `limit`, in a random order.
std::vector<std::uint64_t> Choose(std::uint64_t count, std::uint64_t limit, std::mt19937_64& random) {
  std::set<std::uint64_t> chosen;
  for (std::uint64_t top = limit - count; top < limit; ++top) {
    if (!chosen.insert(random() % (top + 1)).second) chosen.insert(top);
  }
  std::vector<std::uint64_t> order(chosen.begin(), chosen.end());
  std::ranges::shuffle(order, random);
  return order;
}

Batch Blocks(std::uint64_t size, std::uint64_t block_bytes, std::uint64_t most_bytes) {
  const std::uint64_t count = std::max<std::uint64_t>(1, std::min(size, most_bytes) / block_bytes);
  return {"blocks", count * block_bytes, [=, random = std::mt19937_64(1)]() mutable {
            Ranges ranges;
            for (const std::uint64_t block : Choose(count, size / block_bytes, random))
              ranges.push_back({block * block_bytes, block_bytes});
            return ranges;
          }};
}

// For each layer, the first expert's part of each tensor. The other experts follow it.
using Layers = std::vector<Ranges>;

Batch Experts(const char* name, Layers layers, std::uint64_t experts, std::uint64_t used, std::uint64_t size,
              std::uint64_t block_bytes, std::uint64_t most_bytes) {
  // Room for a part wherever it starts in a page.
  const auto padded = [](Range part) { return (part.bytes + 2 * kAlignment - 2) / kAlignment * kAlignment; };
  std::uint64_t bytes = 0;
  std::size_t kept = 0;
  for (; kept < layers.size(); ++kept) {
    std::uint64_t expert = 0;
    for (const Range part : layers[kept]) expert += padded(part);
    if (kept == 0) used = std::clamp<std::uint64_t>(most_bytes / expert, 1, used);
    if (kept > 0 && bytes + used * expert > most_bytes) break;
    bytes += used * expert;
  }
  layers.resize(kept);
  return {name, bytes, [=, random = std::mt19937_64(1)]() mutable {
            Ranges ranges;
            for (const Ranges& parts : layers) {
              std::vector<std::uint64_t> chosen = Choose(used, experts, random);
              std::ranges::sort(chosen);
              for (const Range part : parts) {
                for (const std::uint64_t expert : chosen) {
                  const std::uint64_t start =
                      std::min(part.offset + expert * part.bytes, size - std::min(size, padded(part))) / kAlignment *
                      kAlignment;
                  for (std::uint64_t at = 0; at < padded(part); at += block_bytes)
                    ranges.push_back({start + at, std::min(block_bytes, padded(part) - at)});
                }
              }
            }
            return ranges;
          }};
}

}  // namespace

std::vector<Batch> BatchesOf(const std::string& path, std::uint64_t block_bytes, std::uint64_t most_bytes,
                             bool blocks) {
  const engine::InputFile file(path);
  if (!blocks && path.ends_with(".gguf")) {
    const engine::gguf::ModelFile model(path);
    const engine::arch::Inventory inventory = engine::arch::ReadInventory(model);
    Layers layers;
    std::uint64_t experts = 0;
    for (const engine::arch::LayerInventory& layer : inventory.layers) {
      Ranges parts;
      for (const engine::gguf::TensorInfo& tensor : layer.expert_tensors) {
        if (model.shards()[tensor.shard].path == path) parts.push_back({tensor.offset, tensor.Bytes() / layer.experts});
      }
      if (!parts.empty()) layers.push_back(parts);
      experts = std::max(experts, layer.experts);
    }
    if (!layers.empty()) {
      return {Experts("decode", layers, experts, inventory.experts_used, file.size(), block_bytes, most_bytes),
              Experts("prompt", layers, experts, experts, file.size(), block_bytes, most_bytes)};
    }
  }
  if (file.size() < block_bytes) {
    engine::Refuse(engine::Fault::kOutOfRange, "{} has {} bytes, fewer than one block of {}; lower --block-bytes", path,
                   file.size(), block_bytes);
  }
  return {Blocks(file.size(), block_bytes, most_bytes)};
}

}  // namespace probes
