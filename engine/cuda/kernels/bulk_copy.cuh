// A warp's copies from memory to shared memory, by the copy engine of compute 9.0 and later. They take no registers, so
// far more bytes can be on their way than loads allow.
#pragma once

#include "engine/cuda/kernels/common.cuh"

namespace engine::cuda {

// The lanes of a warp call each function together. A batch of copies is started, and is awaited before the next starts.
class BulkCopies {
 public:
  static constexpr unsigned kUnit = 16;  // A copy is widened to whole units, at both ends.

  // Where a copy's first byte lands, counted from its target.
  __device__ static unsigned Skew(const char* source) {
    return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(source)) % kUnit;
  }

  // What a target must hold.
  static constexpr std::size_t Room(std::size_t bytes) { return (bytes + 2 * (kUnit - 1)) / kUnit * kUnit; }

  // `barrier` is in shared memory, and is this warp's alone.
  __device__ explicit BulkCopies(std::uint64_t* barrier) : barrier_(Shared(barrier)) {
#if __CUDA_ARCH__ >= 900
    if (Lane() == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" : : "r"(barrier_) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" : : : "memory");
#endif
  }

  // Copies `bytes` from each source. The first goes to `target`, and each other `room` further on.
  template <unsigned kCount>
  __device__ void Start(const char* const (&sources)[kCount], unsigned bytes, char* target, unsigned room) const {
#if __CUDA_ARCH__ >= 900
    __syncwarp();  // Every lane has read what is overwritten.
    if (Lane() != 0) return;
    const auto widened = [&](const char* source) { return Covering(Skew(source) + bytes, kUnit) * kUnit; };
    unsigned total = 0;
#pragma unroll
    for (const char* source : sources) total += widened(source);
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" : : "r"(barrier_), "r"(total) : "memory");
#pragma unroll
    for (unsigned i = 0; i < kCount; ++i) {
      asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
                   :
                   : "r"(Shared(target + i * room)), "l"(sources[i] - Skew(sources[i])), "r"(widened(sources[i])),
                     "r"(barrier_)
                   : "memory");
    }
#endif
  }

  __device__ void Await() {
#if __CUDA_ARCH__ >= 900
    // NOLINTNEXTLINE(bugprone-infinite-loop): the assembly sets it.
    for (unsigned landed = 0; landed == 0;) {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                   : "=r"(landed)
                   : "r"(barrier_), "r"(phase_)
                   : "memory");
    }
#endif
    phase_ ^= 1;
  }

 private:
  __device__ static unsigned Shared(const void* at) { return static_cast<unsigned>(__cvta_generic_to_shared(at)); }

  unsigned barrier_;
  unsigned phase_ = 0;
};

}  // namespace engine::cuda
