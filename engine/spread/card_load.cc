// How a CardPass allocates and loads.
#include <numbers>

#include "engine/spread/card_pass.h"

namespace engine::spread {
namespace {

cuda::RopeJob RopeOf(const arch::Model& model) {
  if (model.head_length > cuda::kMaxHeadLength)
    Refuse(Fault::kUnsupported, "heads of {} are over a card's limit of {}", model.head_length, cuda::kMaxHeadLength);
  cuda::RopeJob rope{.epsilon = model.norm_epsilon, .rotates_halves = model.architecture.rotates_halves};
  for (const double radians : model.rope_frequencies) rope.turns[rope.pairs++] = radians / (2 * std::numbers::pi);
  return rope;
}

}  // namespace

Cards OpenCards(std::size_t count, bool fenced) {
  Cards cards;
  while (cards.size() < count)
    cards.push_back(cuda::OpenCard(static_cast<int>(cards.size()) % cuda::CardCount(), fenced));
  return cards;
}

CardPass::CardPass(const arch::Model& model, const arch::Inventory& inventory, const plan::Request& request,
                   Cards cards, const Options& options)
    : model_(model),
      request_(request),
      plan_(Place(inventory, request)),
      cards_(std::move(cards)),
      card_(*cards_.at(0)),
      layers_(model.layers.size()),
      rope_(RopeOf(model)) {
  if (cards_.size() != request.tier_bytes.size() + 1)
    Refuse(Fault::kWrongShape, "{} cards for a stage and {} tiers", cards_.size(), request.tier_bytes.size());
  if (request.batch > cuda::kMaxRows || request.context > INT32_MAX)
    Refuse(Fault::kOverLimit, "a card's limits are a batch of {} and a context of {}", cuda::kMaxRows, INT32_MAX);
  Within(plan_.front().name, [&] {
    Within("dense tensors", [&] { AllocateDense(); });
    AllocateActivations(inventory);
  });
  if (model.experts != 0) mixture_.emplace(model, plan_, cards_, request.batch, options);
  Load(options.threads);
}

void CardPass::AllocateDense() {
  const bool tied = model_.output.data == model_.embedding.data;
  dense_.Add(embedding_, model_.embedding);
  dense_.Add(output_norm_, model_.output_norm);
  if (!tied) dense_.Add(output_, model_.output);
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    const arch::Layer& from = model_.layers[i];
    Layer& layer = layers_[i];
    dense_.Add(layer.attention_norm, from.attention_norm);
    dense_.Add(layer.query, from.query);
    dense_.Add(layer.key, from.key);
    dense_.Add(layer.value, from.value);
    dense_.Add(layer.query_norm, from.query_norm);
    dense_.Add(layer.key_norm, from.key_norm);
    dense_.Add(layer.attention_output, from.attention_output);
    dense_.Add(layer.ffn_norm, from.ffn_norm);
    if (model_.experts != 0) {
      dense_.Add(layer.router, from.router);
      continue;
    }
    dense_.Add(layer.gate, from.ffn.gate);
    dense_.Add(layer.up, from.ffn.up);
    dense_.Add(layer.down, from.ffn.down);
  }
  dense_.Allocate(card_);
  if (tied) output_ = embedding_;
}

void CardPass::AllocateActivations(const arch::Inventory& inventory) {
  Pack cache;
  for (Layer& layer : layers_) {
    for (cuda::Buffer* part : {&layer.keys, &layer.values})
      cache.Add(*part, Product({request_.context, layer.key.rows, sizeof(float)}));
  }
  Within("the KV cache", [&] { cache.Allocate(card_); });

  Pack arena;
  const auto add = [&](std::initializer_list<cuda::Buffer*> parts, std::uint64_t floats) {
    for (cuda::Buffer* part : parts) arena.Add(*part, Product({request_.batch, floats, sizeof(float)}));
  };
  add({&arena_.residual, &arena_.attention_input, &arena_.ffn_input}, model_.hidden);
  add({&arena_.queries, &arena_.attended}, inventory.queries);
  add({&arena_.gate, &arena_.inner}, inventory.dense_width);
  add({&arena_.scores}, model_.experts);
  add({&arena_.logits}, model_.output.rows);
  Within("the arena", [&] { arena.Allocate(card_); });

  tokens_ = card_.AllocatePinned(request_.batch * sizeof(std::int32_t));
  if (model_.experts == 0) return;
  forced_ = card_.AllocatePinned(Product({tokens_.bytes, layers_.size(), model_.experts_used}));
  routing_ = card_.AllocatePinned(forced_.bytes);
}

void CardPass::Load(std::size_t threads) {
  std::vector<std::unique_ptr<cuda::Ring>> rings;
  for (const auto& card : cards_) rings.push_back(card->MakeRing({std::min(threads, cuda::RingShape().threads)}));
  model_.data.RefuseChanged();
  if (mixture_) mixture_->Load(rings);
  dense_.Upload(*rings.front());
  model_.data.RefuseChanged();
}

}  // namespace engine::spread
