// One growing sequence of tokens, checked and cut into batches for a forward pass.
#pragma once

#include <span>

#include "engine/array.h"
#include "engine/run/pass.h"

namespace engine {

struct Outputs {
  Array<float> logits;  // [tokens, vocabulary]
  // The router's own choices, best first, even where others were forced: [tokens, layers, experts used].
  Array<std::int32_t> routing;
};

class Session {
 public:
  // Both must outlive the session.
  Session(const arch::Model& model, Backend& backend) : model_(model), own_(PassOn(model, backend)), pass_(*own_) {}
  // It writes over what an earlier session left in the pass's cache.
  Session(const arch::Model& model, Pass& pass) : model_(model), pass_(pass) {}

  // Appends `tokens` to the sequence. With `forced`, shaped as Outputs::routing, those experts are used in place of the
  // router's, at the weights that it gives them. Refuses a bad id, or a sequence past the context, before
  // anything is changed.
  Outputs Run(std::span<const std::int32_t> tokens, const Array<std::int32_t>* forced = nullptr);

  // Appends `tokens`, and returns the likeliest next one. Refuses logits that are not finite.
  std::int32_t Next(std::span<const std::int32_t> tokens);

  std::size_t positions() const { return positions_; }

  // Forgets every token past the first `positions`.
  void Rewind(std::size_t positions) { positions_ = std::min(positions_, positions); }

 private:
  Array<std::int32_t> Check(std::span<const std::int32_t> tokens, const Array<std::int32_t>* forced) const;

  const arch::Model& model_;
  std::unique_ptr<Pass> own_;
  Pass& pass_;
  Floats logits_;
  std::size_t positions_ = 0;
};

}  // namespace engine
