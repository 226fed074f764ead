// What a card allocates besides weights, as its allocator counts it.
#pragma once

#include <bitset>

#include "engine/arch/inventory.h"

namespace engine::plan {

inline constexpr std::uint64_t kGranuleBytes = 2 * kMiB;

// What one allocation takes from a card.
inline std::uint64_t Allocation(std::uint64_t bytes) { return RoundUp(bytes, kGranuleBytes); }

// Indexed by Form.
using FormSet = std::bitset<kForms.size()>;

inline FormSet Only(Form form) { return FormSet().set(static_cast<std::size_t>(form)); }

// One layer's keys and values for `context` positions. They are cached as floats.
std::uint64_t KvBytes(const arch::LayerInventory& layer, std::uint64_t context);

// The activations of one batch on the stage, before rounding.
std::uint64_t ArenaBytes(const arch::Inventory& model, std::uint64_t batch);

// The buffers of the expert leg for one prompt batch: one allocation that every leg needs, and one for each form.
class LegScratch {
 public:
  // Refuses a dense model.
  LegScratch(const arch::Inventory& model, std::uint64_t batch);

  // The forms of all the layers that the model admits.
  FormSet bound() const { return bound_; }

  // What a card is charged when its experts have the `selected` forms. Refuses a form outside the bound.
  std::uint64_t Price(FormSet selected) const;

 private:
  FormSet bound_;
  std::uint64_t slots_;
  std::uint64_t width_;
  std::uint64_t common_bytes_;
};

}  // namespace engine::plan
