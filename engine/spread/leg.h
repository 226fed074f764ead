// The expert leg on one card: its share of the experts, and its buffers for one batch.
#pragma once

#include <deque>

#include "engine/spread/experts.h"
#include "engine/spread/pack.h"

namespace engine::spread {

class Leg {
 public:
  // Allocates, and no more: a card that is too small is found before anything is read.
  Leg(cuda::Card& card, const Experts& experts, const Share& share, std::size_t batch);
  Leg(const Leg&) = delete;
  Leg& operator=(const Leg&) = delete;

  void Load(cuda::Ring& ring) const;

  const cuda::Buffer& x() const { return x_; }            // [batch, hidden]
  const cuda::Buffer& chosen() const { return chosen_; }  // [batch, used]
  const cuda::Buffer& rows() const { return rows_; }      // [batch, used, hidden]
  const cuda::Slots& slots(std::size_t layer) const { return layers_.at(layer).slots; }

  // Starts on the rows of the slots whose experts it holds, and leaves the other rows as they are.
  void Start(std::size_t layer, std::size_t tokens);

 private:
  struct Layer {
    cuda::Weights gate, up, down;
    cuda::Slots slots;
    Pack pack;
  };

  cuda::Card& card_;
  std::size_t batch_;
  std::uint32_t used_;
  cuda::Buffer x_, quantized_x_, chosen_, inner_, rows_;
  std::array<cuda::Buffer, kForms.size()> quantized_inner_;  // Only for the forms of the layers that it has a share of.
  std::deque<Layer> layers_;
};

}  // namespace engine::spread
