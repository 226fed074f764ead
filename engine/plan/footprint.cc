#include "engine/plan/footprint.h"

#include <algorithm>

namespace engine::plan {

std::uint64_t KvBytes(const arch::LayerInventory& layer, std::uint64_t context) {
  return Product({layer.kv_values, context, sizeof(float)});
}

std::uint64_t ArenaBytes(const arch::Inventory& model, std::uint64_t batch) {
  std::uint64_t router = 0;
  for (const arch::LayerInventory& layer : model.layers) router = std::max(router, layer.experts);
  // The residual, its norm and a block's output; queries and what they attend to; gate and up; scores; logits.
  const std::uint64_t floats = Sum({Product({3, model.hidden}), Product({2, model.queries}),
                                    Product({2, model.dense_width}), router, model.vocabulary});
  return Product({batch, floats, sizeof(float)});
}

LegScratch::LegScratch(const arch::Inventory& model, std::uint64_t batch)
    : slots_(Product({batch, model.experts_used})), width_(model.expert_width) {
  for (const arch::LayerInventory& layer : model.layers) {
    if (layer.experts != 0) bound_ |= Only(layer.form);
  }
  if (bound_.none()) Refuse(Fault::kDenseModel, "a tier holds only experts, and this is a dense model");
  std::uint64_t quantized_input = 0;
  for (const Form form : kForms) quantized_input = std::max(quantized_input, FormBytes(form, model.hidden));
  const std::uint64_t row = Product({model.hidden, sizeof(float)});
  // A token has its input, as floats and as int8. A slot has its expert's number, its SwiGLU row and its output.
  common_bytes_ =
      Sum({Product({batch, Sum({row, quantized_input})}),
           Product({slots_, Sum({sizeof(std::int32_t), Product({RoundUp(width_, 4), sizeof(float)}), row})})});
}

std::uint64_t LegScratch::Price(FormSet selected) const {
  std::uint64_t bytes = Allocation(common_bytes_);
  for (const Form form : kForms) {
    if ((selected & Only(form)).none()) continue;
    if ((bound_ & Only(form)).none()) {
      Refuse(Fault::kOutOfRange, "form {} is outside the scratch bound: no layer of this model has it", FormName(form));
    }
    bytes = Sum({bytes, Allocation(Product({slots_, FormBytes(form, width_)}))});
  }
  return bytes;
}

}  // namespace engine::plan
