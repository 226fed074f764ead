// The arithmetic under the forward pass. Activations are rows of floats, one for each token, back to back.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/arch/model.h"
#include "engine/quant/int8.h"

namespace engine {

using Floats = std::vector<float>;

Floats SwiGlu(Floats gate, const Floats& up);

class Backend {
 public:
  explicit Backend(Kernels kernels) : kernels_(kernels) {}
  virtual ~Backend() = default;

  // Calls `job` for each item below `count`, in any order.
  virtual void ForEach(std::size_t count, const std::function<void(std::size_t)>& job) = 0;

  // Safe to call from a job.
  virtual float Dot(const float* a, const float* b, std::size_t length) const = 0;

  // The expert leg. A slot is one token's one chosen expert, and `chosen` holds the same number for each row of `x`.
  // Returns one row for each slot, not yet weighted. The experts are alike in type and shape.
  virtual Floats ExpertLeg(std::span<const arch::FeedForward> experts, std::span<const float> x,
                           std::span<const std::int32_t> chosen) = 0;

  // For experts that lie back to back from `first`.
  Floats ExpertLeg(const arch::FeedForward& first, std::span<const float> x, std::span<const std::int32_t> chosen);

  // For each row of `x`, its products with every row of `weights`, which are decoded to floats.
  Floats Multiply(const arch::Matrix& weights, std::span<const float> x);

  // down(SwiGLU(gate x, up x)), with float activations.
  Floats FeedForward(const arch::FeedForward& ffn, std::span<const float> x);

 protected:
  // Calls job(matrix, first row, rows) for pieces that cover all the rows of `matrices` matrices.
  void ForEachPiece(std::size_t matrices, std::size_t rows,
                    const std::function<void(std::size_t, std::size_t, std::size_t)>& job);

  const Kernels kernels_;
};

// One thread, float activations and sums in double: slow, and plain enough to check by eye.
std::unique_ptr<Backend> ReferenceBackend();

// Threads, float activations for dense tensors and int8 for experts. The number of threads changes no bit of a result.
std::unique_ptr<Backend> CpuBackend(std::size_t threads, Kernels kernels = BestKernels());

}  // namespace engine
