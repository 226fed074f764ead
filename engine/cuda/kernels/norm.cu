// RMS normalisation, a block for each row.
#include "engine/cuda/kernels/common.cuh"

namespace engine::cuda {
namespace {

constexpr unsigned kThreads = kLanes * kLanes;

__global__ void __launch_bounds__(kThreads) Norm(const NormJob job, const FaultWord fault) {
  __shared__ float of_warp[kLanes];
  AwaitPredecessor();
  const std::size_t start = std::size_t{blockIdx.x} * job.columns;
  float squares = 0;
  for (unsigned i = threadIdx.x; i < job.columns; i += kThreads) squares += job.x[start + i] * job.x[start + i];
  squares = WarpSum(squares);
  if (Lane() == 0) of_warp[threadIdx.x / kLanes] = squares;
  __syncthreads();
  const float mean = Finite(WarpSum(of_warp[Lane()]), fault) / static_cast<float>(job.columns);
  const float scale = 1 / sqrtf(mean + job.epsilon);
  for (unsigned i = threadIdx.x; i < job.columns; i += kThreads)
    job.out[start + i] = job.x[start + i] * scale * job.gains[i];
}

}  // namespace

cudaError_t Launch(const Queue& queue, const NormJob& job) { return Start(queue, Norm, dim3(job.rows), kThreads, job); }

cudaError_t MayOverlap(bool& overlap) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, Norm);
  overlap = attributes.ptxVersion >= 90;
  return status;
}

}  // namespace engine::cuda
