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
  common.Add(inner_, Product({slots, RoundUp(width, 4), sizeof(float)}));  // So that it is aligned too.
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

void Leg::Start(std::size_t index, std::size_t tokens) {
  if (tokens == 0 || tokens > batch_)
    Refuse(Fault::kOutOfRange, "{} tokens for a leg whose batch is {}", tokens, batch_);
  const Layer& layer = layers_.at(index);
  if (layer.slots.count == 0) return;
  const auto inputs = static_cast<std::uint32_t>(tokens);
  cuda::ProductsJob job{.weights = layer.gate,
                        .x = x_.As<float>(),
                        .quantized = quantized_x_.As<void>(),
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
    job.then = Then::kSwiGluOfGate;
    job.gate = job.out;
  }
  card_.Start(job, index);

  const Form form = FormOf(layer.down.type);
  const cuda::Buffer& target = quantized_inner_[static_cast<std::size_t>(form)];
  card_.Start(cuda::ProductsJob{.weights = layer.down,
                                .x = inner_.As<float>(),
                                .quantized = target.At(0, job.rows * FormBytes(form, layer.down.columns)),
                                .out = rows_.As<float>(),
                                .rows = job.rows,
                                .slots = layer.slots,
                                .chosen_earlier = true},
              index);
}

}  // namespace engine::spread
