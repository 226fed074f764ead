// A model's experts, as every leg sees them.
#pragma once

#include "engine/arch/model.h"
#include "engine/plan/placement.h"

namespace engine::spread {

struct Experts {
  std::vector<arch::FeedForward> layers;  // Expert 0 of each; the others follow it.
  std::size_t count = 0;                  // In a layer.
  std::size_t used = 0;

  std::size_t hidden() const { return layers.front().gate.columns; }

  static Experts Of(const arch::Model& model) {
    Experts experts{{}, model.experts, model.experts_used};
    for (const arch::Layer& layer : model.layers) experts.layers.push_back(layer.ffn);
    return experts;
  }
};

// The experts that one device holds in each layer.
using Share = std::vector<plan::ExpertRange>;

// One layer's work for a batch, in the host's memory. Each device fills the rows of the slots whose experts it holds.
struct Work {
  std::size_t layer = 0;
  std::span<const float> x;              // [tokens, hidden]
  std::span<const std::int32_t> chosen;  // [tokens, used]
  std::span<float> rows;                 // [tokens, used, hidden]
};

}  // namespace engine::spread
