// A card's buffers: counted while they live, and fenced on request.
#pragma once

#include "engine/cuda/card.h"

namespace engine::cuda {

class Allocator {
 public:
  explicit Allocator(bool fenced) : fence_bytes_(fenced ? 4096 : 0) {}

  // `card` is the current one.
  std::vector<Buffer> Allocate(Card& card, const std::vector<std::uint64_t>& parts);
  std::uint64_t Bytes() const;
  std::size_t BrokenFences(Card& card) const;

 private:
  struct Allocation {
    std::weak_ptr<void> memory;
    std::uint64_t bytes = 0;            // Without its fences.
    std::vector<std::uint64_t> fences;  // Where each starts.
  };

  std::uint64_t fence_bytes_;
  std::vector<Allocation> allocations_;
};

}  // namespace engine::cuda
