// The forward pass of one model, with its cache of keys and values.
#pragma once

#include "engine/run/backend.h"

namespace engine {

// A session has checked all of it.
struct Batch {
  std::span<const std::int32_t> tokens;
  std::size_t first = 0;                 // The first token's position. The cache holds those before it.
  std::span<const std::int32_t> forced;  // Empty, or experts to use: [tokens, layers, experts used].
  std::span<std::int32_t> routing;       // For the router's own choices, in that shape.
  std::span<float> logits;               // For the rows of as many of the last tokens as it has room for.
};

class Pass {
 public:
  virtual ~Pass() = default;
  virtual std::size_t batch() const = 0;  // The most tokens in one call.
  virtual std::size_t context() const = 0;
  virtual void Run(const Batch& batch) = 0;
};

// On the host. Both must outlive it.
std::unique_ptr<Pass> PassOn(const arch::Model& model, Backend& backend);

}  // namespace engine
