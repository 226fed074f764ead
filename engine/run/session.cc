#include "engine/run/session.h"

#include <algorithm>
#include <cmath>

namespace engine {

// Returns room for the routing of `tokens`.
Array<std::int32_t> Session::Check(std::span<const std::int32_t> tokens, const Array<std::int32_t>* forced) const {
  if (tokens.empty()) Refuse(Fault::kOutOfRange, "there are no tokens to run");
  if (positions_ + tokens.size() > model_.context) {
    Refuse(Fault::kOverLimit, "{} tokens are over the model's context of {}", positions_ + tokens.size(),
           model_.context);
  }
  if (positions_ + tokens.size() > pass_.context()) {
    Refuse(Fault::kOverLimit, "{} tokens are over the planned context of {}", positions_ + tokens.size(),
           pass_.context());
  }
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (static_cast<std::size_t>(tokens[i]) >= model_.embedding.rows) {
      Refuse(Fault::kOutOfRange, "token id {} at position {} is out of range: the model has {} tokens", tokens[i],
             positions_ + i, model_.embedding.rows);
    }
  }
  Array<std::int32_t> routing{{tokens.size(), model_.layers.size(), model_.experts_used}};
  routing.values.resize(Product({tokens.size(), model_.layers.size(), model_.experts_used}));
  if (forced == nullptr) return routing;
  if (model_.experts == 0) Refuse(Fault::kDenseModel, "a routing was given for a dense model");
  if (forced->shape != routing.shape) {
    Refuse(Fault::kWrongShape, "the routing has the wrong shape {}: tokens, layers and experts used are {}",
           gguf::ShapeText(forced->shape), gguf::ShapeText(routing.shape));
  }
  for (std::size_t i = 0; i < forced->values.size(); ++i) {
    const std::int32_t* slot = &forced->values[i];
    const bool repeated = std::find(slot - i % model_.experts_used, slot, *slot) != slot;
    if (repeated || static_cast<std::size_t>(*slot) >= model_.experts) {
      Refuse(Fault::kOutOfRange, "expert {} in the routing is repeated, or out of range for {} experts", *slot,
             model_.experts);
    }
  }
  return routing;
}

Outputs Session::Run(std::span<const std::int32_t> tokens, const Array<std::int32_t>* forced) {
  // Not one braced list: g++ 12 destroys a nested list's members twice when a later initialiser throws.
  Outputs outputs;
  outputs.routing = Check(tokens, forced);
  const std::size_t vocabulary = model_.output.rows, slots = model_.layers.size() * model_.experts_used;
  outputs.logits.shape = {tokens.size(), vocabulary};
  outputs.logits.values.resize(Product({tokens.size(), vocabulary}));
  for (std::size_t first = 0; first < tokens.size(); first += pass_.batch()) {
    const std::size_t count = std::min(pass_.batch(), tokens.size() - first);
    Batch batch{tokens.subspan(first, count), positions_};
    if (forced != nullptr) batch.forced = std::span(forced->values).subspan(first * slots, count * slots);
    batch.routing = std::span(outputs.routing.values).subspan(first * slots, count * slots);
    batch.logits = std::span(outputs.logits.values).subspan(first * vocabulary, count * vocabulary);
    pass_.Run(batch);
    positions_ += count;
  }
  return outputs;
}

std::int32_t Session::Next(std::span<const std::int32_t> tokens) {
  Array<std::int32_t> routing = Check(tokens, nullptr);
  logits_.resize(model_.output.rows);
  while (!tokens.empty()) {
    const std::size_t count = std::min(pass_.batch(), tokens.size());
    pass_.Run({tokens.first(count),
               positions_,
               {},
               routing.values,
               std::span(logits_).first(count == tokens.size() ? logits_.size() : 0)});
    positions_ += count;
    tokens = tokens.subspan(count);
  }
  if (!std::ranges::all_of(logits_, [](float logit) { return std::isfinite(logit); })) {
    Refuse(Fault::kMalformed, "the logits at position {} are not finite: the weights are damaged", positions_ - 1);
  }
  return static_cast<std::int32_t>(std::ranges::max_element(logits_) - logits_.begin());
}

}  // namespace engine
