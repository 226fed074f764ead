#include "engine/spread/card_pass.h"

#include <algorithm>

namespace engine::spread {
namespace {

using cuda::kNoLayer;
using cuda::ProductsJob;
using Then = ProductsJob::Then;

// Loading has refused any size that this would cut.
std::uint32_t Count(std::size_t value) { return static_cast<std::uint32_t>(value); }

ProductsJob Times(const cuda::Weights& weights, const cuda::Buffer& x, float* out, std::uint32_t tokens,
                  Then then = Then::kStore) {
  return {.weights = weights, .x = x.As<float>(), .out = out, .rows = tokens, .then = then};
}

}  // namespace

void CardPass::Run(const Batch& batch) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    Forward(batch);
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

void CardPass::Forward(const Batch& batch) {
  const std::uint32_t tokens = Count(batch.tokens.size()), rows = Count(batch.logits.size() / output_.rows);
  std::ranges::copy(batch.tokens, tokens_.span<std::int32_t>().begin());
  std::ranges::copy(batch.forced, forced_.span<std::int32_t>().begin());
  auto* residual = arena_.residual.As<float>();
  card_.Start(cuda::EmbedJob{embedding_, tokens_.span<std::int32_t>().data(), residual, tokens, Count(batch.first),
                             arena_.position()},
              kNoLayer);
  for (std::size_t i = 0; i < layers_.size(); ++i) RunLayer(i, tokens, !batch.forced.empty());
  if (rows != 0) {
    Normalise(kNoLayer, residual + (tokens - rows) * model_.hidden, output_norm_, arena_.ffn_input, rows);
    card_.Start(Times(output_, arena_.ffn_input, arena_.logits.As<float>(), rows), kNoLayer);
    card_.ReadBack(arena_.logits, {0, rows, output_.rows}, batch.logits);
  }
  card_.Finish();
  std::copy_n(routing_.span<std::int32_t>().begin(), tokens * layers_.size() * model_.experts_used,
              batch.routing.begin());
}

// One token's kernels take less time than the host needs to launch them, so they are recorded.
void CardPass::RunLayer(std::size_t index, std::uint32_t tokens, bool forced) {
  const Mixture::Tokens mixed{index, tokens, arena_.scores.As<float>(), arena_.residual.As<float>()};
  const auto start_jobs = [&] {
    Attend(index, tokens);
    if (!mixture_) return FeedForward(index, tokens);
    Route(index, tokens, forced);
    mixture_->Start(mixed);
  };
  if (tokens == 1) {
    cuda::Replay& replay = forced ? layers_[index].one_forced_token : layers_[index].one_token;
    if (!replay) replay = card_.Record(start_jobs);
    replay();
  } else {
    start_jobs();
  }
  if (mixture_) mixture_->Continue(mixed);
}

void CardPass::Normalise(std::size_t layer, const float* x, const float* gains, const cuda::Buffer& out,
                         std::uint32_t tokens) {
  card_.Start(cuda::NormJob{x, gains, out.As<float>(), tokens, Count(model_.hidden), model_.norm_epsilon}, layer);
}

void CardPass::Attend(std::size_t index, std::uint32_t tokens) {
  const Layer& layer = layers_[index];
  const cuda::Heads heads{
      arena_.queries.As<float>(), layer.keys.As<float>(),    layer.values.As<float>(), Count(model_.heads),
      Count(model_.kv_heads),     Count(model_.head_length), arena_.position(),        tokens};
  const auto into_cache = [&](const cuda::Weights& weights, float* cache) {
    ProductsJob job = Times(weights, arena_.attention_input, cache, tokens);
    job.first_row = heads.first;
    return job;
  };
  Normalise(index, arena_.residual.As<float>(), layer.attention_norm, arena_.attention_input, tokens);
  card_.Start(Times(layer.query, arena_.attention_input, heads.queries, tokens), index);
  card_.Start(into_cache(layer.key, heads.keys), index);
  card_.Start(into_cache(layer.value, heads.values), index);
  rope_.of = heads;
  rope_.query_gains = layer.query_norm;
  rope_.key_gains = layer.key_norm;
  card_.Start(rope_, index);
  card_.Start(cuda::AttendJob{heads, arena_.attended.As<float>()}, index);
  card_.Start(Times(layer.attention_output, arena_.attended, arena_.residual.As<float>(), tokens, Then::kAdd), index);
}

void CardPass::FeedForward(std::size_t index, std::uint32_t tokens) {
  const Layer& layer = layers_[index];
  Normalise(index, arena_.residual.As<float>(), layer.ffn_norm, arena_.ffn_input, tokens);
  card_.Start(Times(layer.gate, arena_.ffn_input, arena_.gate.As<float>(), tokens), index);
  ProductsJob up = Times(layer.up, arena_.ffn_input, arena_.inner.As<float>(), tokens, Then::kSwiGluOfGate);
  up.gate = arena_.gate.As<float>();
  card_.Start(up, index);
  card_.Start(Times(layer.down, arena_.inner, arena_.residual.As<float>(), tokens, Then::kAdd), index);
}

void CardPass::Route(std::size_t index, std::uint32_t tokens, bool forced) {
  const Layer& layer = layers_[index];
  const Leg& leg = mixture_->stage();
  const std::size_t used = model_.experts_used;
  auto* scores = arena_.scores.As<float>();
  Normalise(index, arena_.residual.As<float>(), layer.ffn_norm, leg.x(), tokens);
  card_.Start(Times(layer.router, leg.x(), scores, tokens), index);
  card_.Start(
      cuda::RouteJob{scores, tokens, Count(model_.experts), Count(used), leg.chosen().As<std::int32_t>(),
                     &routing_.span<std::int32_t>()[index * used],
                     forced ? &forced_.span<std::int32_t>()[index * used] : nullptr, Count(layers_.size() * used)},
      index);
}

}  // namespace engine::spread
