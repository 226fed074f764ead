// A plain read of memory.
#include "engine/cuda/kernels/common.cuh"

namespace engine::cuda {
namespace {

constexpr unsigned kThreads = 512;
constexpr unsigned kBlocksOnMultiprocessor = 4;

__global__ void __launch_bounds__(kThreads) Read(const ReadJob job, const FaultWord) {
  AwaitPredecessor();
  const auto* data = static_cast<const uint4*>(job.data);
  const std::size_t step = std::size_t{gridDim.x} * kThreads;
  std::uint32_t sum = 0;
#pragma unroll 4
  for (std::size_t i = blockIdx.x * kThreads + threadIdx.x; i < job.bytes / sizeof(uint4); i += step) {
    const uint4 words = __ldg(data + i);
    sum += words.x + words.y + words.z + words.w;
  }
  sum = WarpSum(sum);
  if (Lane() == 0) atomicAdd(job.sum, sum);
}

}  // namespace

cudaError_t Launch(const Queue& queue, const ReadJob& job) {
  return Start(queue, Read, dim3(queue.multiprocessors * kBlocksOnMultiprocessor), kThreads, job);
}

}  // namespace engine::cuda
