// The forward pass over one growing sequence of tokens.
#pragma once

#include <span>

#include "engine/array.h"
#include "engine/run/backend.h"

namespace engine {

struct Outputs {
  Array<float> logits;  // [tokens, vocabulary]
  // The router's own choices, best first, even where others were forced: [tokens, layers, experts used].
  Array<std::int32_t> routing;
};

class Session {
 public:
  // Both must outlive the session.
  Session(const arch::Model& model, Backend& backend) : model_(model), backend_(backend), cache_(model.layers.size()) {}

  // Appends `tokens` to the sequence. With `forced`, shaped as Outputs::routing, those experts are used in place of the
  // router's, at the weights that it gives them. Refuses a bad id, or a sequence past the model's context, before
  // anything is changed.
  Outputs Run(std::span<const std::int32_t> tokens, const Array<std::int32_t>* forced = nullptr);

  // Appends `tokens`, and returns the likeliest next one. Refuses logits that are not finite.
  std::int32_t Next(std::span<const std::int32_t> tokens);

  std::size_t positions() const { return positions_; }

 private:
  struct LayerCache {
    Floats keys;  // [positions, kv_heads, head_length]
    Floats values;
  };

  Array<std::int32_t> Check(std::span<const std::int32_t> tokens, const Array<std::int32_t>* forced) const;
  // The last layer's output for each token. `forced` is empty, or as long as `routing`.
  Floats RunLayers(std::span<const std::int32_t> tokens, std::span<const std::int32_t> forced,
                   std::span<std::int32_t> routing);
  Floats Attend(const arch::Layer& layer, const Floats& x, LayerCache& cache);
  Floats MixExperts(std::size_t layer, const Floats& x, std::span<const std::int32_t> forced,
                    std::span<std::int32_t> routing);
  Floats Logits(Floats x);

  const arch::Model& model_;
  Backend& backend_;
  std::vector<LayerCache> cache_;
  std::size_t positions_ = 0;
};

}  // namespace engine
