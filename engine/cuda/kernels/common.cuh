// What every kernel shares: its launch, its wait for the one before, faults and sums over a warp.
#pragma once

#include <cuda_runtime.h>

#include "engine/cuda/kernels/launch.h"

namespace engine::cuda {

inline constexpr unsigned kLanes = 32;
inline constexpr unsigned kAllLanes = 0xFFFFFFFF;

__host__ __device__ constexpr unsigned Covering(unsigned count, unsigned unit) { return (count + unit - 1) / unit; }

template <class Job>
cudaError_t Start(const Queue& queue, void (*kernel)(Job, FaultWord), dim3 blocks, unsigned threads, const Job& job,
                  std::size_t shared_bytes = 0) {
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{blocks, dim3(threads), shared_bytes, queue.stream, &overlap, queue.overlap ? 1U : 0U};
  return cudaLaunchKernelEx(&config, kernel, job, queue.fault);
}

// From compute 9.0, a kernel starts as soon as the one before it releases it, which that one does only after its own
// wait. So every thread waits before it ends, and until then writes nothing and reads nothing that the kernel before it
// writes.
__device__ inline void OnlyAwaitPredecessor() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

__device__ inline void ReleaseSuccessor() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

__device__ inline void AwaitPredecessor() {
  OnlyAwaitPredecessor();
  ReleaseSuccessor();
}

__device__ inline void Raise(FaultWord fault, Trouble trouble) {
  if (*fault.word == 0) *fault.word = fault.place << kTroubleBits | static_cast<std::uint32_t>(trouble);
}

__device__ inline float Finite(float value, FaultWord fault) {
  if (!isfinite(value)) Raise(fault, Trouble::kNotFinite);
  return value;
}

__device__ inline bool Holds(const Slots& slots, std::uint32_t expert) { return expert - slots.first < slots.count; }

__device__ inline unsigned Lane() { return threadIdx.x % kLanes; }

__device__ inline unsigned WarpInBlock() { return threadIdx.x / kLanes; }

// The number of this warp among all those along x.
__device__ inline unsigned Warp() { return blockIdx.x * (blockDim.x / kLanes) + WarpInBlock(); }

// Every lane gets it.
template <class T>
__device__ T WarpSum(T value) {
#pragma unroll
  for (unsigned step = kLanes / 2; step != 0; step /= 2) value += __shfl_xor_sync(kAllLanes, value, step);
  return value;
}

}  // namespace engine::cuda
