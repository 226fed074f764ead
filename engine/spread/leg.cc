#include "engine/spread/leg.h"

#include <algorithm>

namespace engine::spread {

using Then = cuda::ProductsJob::Then;
using cuda::kMaxColumns;

Leg::Leg(cuda::Card& card, const Experts& experts, const Share& share, std::size_t batch)
    : card_(card), batch_(batch), used_(experts.used) {
  const std::uint64_t slots = Product({batch, experts.used}), hidden = experts.hidden();
  if (slots > cuda::kMaxRows)
    Refuse(Fault::kOverLimit, "a batch of {} has {} slots, over the limit of {}", batch, slots, cuda::kMaxRows);
  std::uint64_t width = 0, quantized_row = 0;
  for (const arch::FeedForward& layer : experts.layers) width = std::max<std::uint64_t>(width, layer.down.columns);
  for (const Form form : kForms) quantized_row = std::max(quantized_row, FormBytes(form, hidden));
  if (std::max(width, hidden) > kMaxColumns)
    Refuse(Fault::kOverLimit, "experts are over a card's limit of {} columns", kMaxColumns);
  Pack common;
  common.Add(quantized_x_, Product({batch, quantized_row}));  // First, for its alignment.
  common.Add(x_, Product({batch, hidden, sizeof(float)}));
  common.Add(chosen_, Product({slots, sizeof(std::int32_t)}));
  common.Add(inner_, Product({slots, width, sizeof(float)}));
  common.Add(rows_, Product({slots, hidden, sizeof(float)}));
  Within("scratch", [&] { common.Allocate(card); });

  plan::FormSet forms;
  for (std::size_t i = 0; i < experts.layers.size(); ++i) {
    const auto [first, count] = share.at(i);
    const arch::FeedForward held = experts.layers[i].OfExpert(first);
    Layer& layer = layers_.emplace_back();
    layer.slots = {chosen_.As<std::int32_t>(), static_cast<std::uint32_t>(experts.count),
                   static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(count)};
    if (count == 0) continue;
    layer.pack.Add(layer.gate, held.gate, count);
    layer.pack.Add(layer.up, held.up, count);
    layer.pack.Add(layer.down, held.down, count);
    Within(fmt::format("the experts of layer {}", i), [&] { layer.pack.Allocate(card); });
    forms |= plan::Only(FormOf(held.down.type));
  }
  for (const Form form : kForms) {
    if ((forms & plan::Only(form)).none()) continue;
    quantized_inner_[static_cast<std::size_t>(form)] =
        Within("scratch", [&] { return card.Allocate(Product({slots, FormBytes(form, width)})); });
  }
}

void Leg::Load(cuda::Ring& ring) const {
  for (const Layer& layer : layers_) layer.pack.Upload(ring);
}

// Into the form that `weights` need.
cuda::Int8Rows Leg::Quantize(std::size_t layer, const cuda::Weights& weights, const cuda::Buffer& source,
                             const cuda::Buffer& target, std::uint32_t rows, const cuda::Slots& slots) {
  const Form form = FormOf(weights.type);
  const std::uint32_t block = form == Form::kQ8Act ? Q8ActBlock::kValues : Q8Block32::kValues;
  const auto padded = static_cast<std::uint32_t>(RoundUp(weights.columns, block));
  const std::size_t values = std::size_t{rows} * padded;
  auto* quants = static_cast<std::int8_t*>(target.At(0, rows * FormBytes(form, weights.columns)));
  auto* sums = reinterpret_cast<std::int16_t*>(quants + values);
  const cuda::Int8Rows out{quants, sums, reinterpret_cast<float*>(sums + values / 16), block, padded};
  card_.Start(cuda::QuantizeJob{source.As<float>(), rows, weights.columns, out, slots}, layer);
  return out;
}

void Leg::Start(std::size_t index, std::size_t tokens) {
  if (tokens == 0 || tokens > batch_)
    Refuse(Fault::kOutOfRange, "{} tokens for a leg whose batch is {}", tokens, batch_);
  const Layer& layer = layers_.at(index);
  if (layer.slots.count == 0) return;
  const auto inputs = static_cast<std::uint32_t>(tokens);
  cuda::ProductsJob job{.weights = layer.gate,
                        .quantized = Quantize(index, layer.gate, x_, quantized_x_, inputs, {}),
                        .out = inner_.As<float>(),
                        .rows = inputs * used_,
                        .slots = layer.slots,
                        .rows_for_input = used_};
  if (layer.up.type == layer.gate.type) {
    job.then = Then::kSwiGluOfPair;
    job.up = layer.up.data;
  } else {
    card_.Start(job, index);
    job.weights = layer.up;
    job.quantized = Quantize(index, layer.up, x_, quantized_x_, inputs, {});
    job.then = Then::kSwiGluOfGate;
    job.gate = job.out;
  }
  card_.Start(job, index);

  const cuda::Buffer& target = quantized_inner_[static_cast<std::size_t>(FormOf(layer.down.type))];
  card_.Start(cuda::ProductsJob{.weights = layer.down,
                                .quantized = Quantize(index, layer.down, inner_, target, job.rows, layer.slots),
                                .out = rows_.As<float>(),
                                .rows = job.rows,
                                .slots = layer.slots},
              index);
}

}  // namespace engine::spread
