// Several parts in one allocation on a card, with no byte between them.
#pragma once

#include "engine/arch/model.h"
#include "engine/cuda/card.h"

namespace engine::spread {

class Pack {
 public:
  // `part` is set by Allocate. It then starts at a multiple of 16, 4 or 2, the largest that divides its size. So does
  // the first one added whose size only 4 divides, at 16.
  void Add(cuda::Buffer& part, std::uint64_t bytes) { parts_.push_back({&part, bytes}); }

  // The same for `count` matrices that lie back to back, and for other bytes, which Upload then brings.
  void Add(cuda::Weights& weights, const arch::Matrix& first, std::size_t count = 1);
  void Add(const float*& values, const std::vector<float>& source);

  void Allocate(cuda::Card& card);
  void Upload(cuda::Ring& ring) const;

 private:
  struct Part {
    std::variant<cuda::Buffer*, const char**, const float**> handle;
    std::uint64_t bytes = 0;
    const void* source = nullptr;
    cuda::Buffer buffer;
  };

  std::vector<Part> parts_;
};

}  // namespace engine::spread
