// Floats to int8, by the same arithmetic as on the host.
#include <cfloat>

#include "engine/cuda/kernels/common.cuh"

namespace engine::cuda {
namespace {

constexpr unsigned kThreads = 128;
constexpr unsigned kInLane = 8;

__global__ void Quantize(const QuantizeJob job, const FaultWord fault) {
  AwaitPredecessor();
  if (job.slots.chosen != nullptr && !Holds(job.slots, job.slots.chosen[blockIdx.y])) return;
  const unsigned first = (blockIdx.x * kThreads + threadIdx.x) * kInLane;
  const float* x = job.x + std::size_t{blockIdx.y} * job.columns;
  float values[kInLane];
#pragma unroll
  for (unsigned i = 0; i < kInLane; ++i) values[i] = first + i < job.columns ? x[first + i] : 0;
  float largest = 0;
#pragma unroll
  for (const float value : values) largest = fmaxf(largest, isfinite(value) ? fabsf(value) : INFINITY);
  for (unsigned step = 1; step < job.out.block / kInLane; step *= 2)
    largest = fmaxf(largest, __shfl_xor_sync(kAllLanes, largest, step));

  const float scale = Finite(largest, fault) / 127;
  std::uint64_t quants = 0;
  int sum = 0;
#pragma unroll
  for (unsigned i = 0; i < kInLane; ++i) {
    const int quant = scale >= FLT_MIN ? __float2int_rn(values[i] / scale) : 0;
    quants |= std::uint64_t{static_cast<std::uint8_t>(quant)} << 8 * i;
    sum += quant;
  }
  sum += __shfl_xor_sync(kAllLanes, sum, 1);
  if (first >= job.out.padded) return;
  const std::size_t at = std::size_t{blockIdx.y} * job.out.padded + first;
  *reinterpret_cast<std::uint64_t*>(job.out.quants + at) = quants;
  if (first % 16 == 0) job.out.sums[at / 16] = static_cast<std::int16_t>(sum);
  if (first % job.out.block == 0)
    job.out.scales[blockIdx.y * (job.out.padded / job.out.block) + first / job.out.block] = scale;
}

}  // namespace

cudaError_t Launch(const Queue& queue, const QuantizeJob& job) {
  return Start(queue, Quantize, dim3(Covering(job.out.padded, kThreads * kInLane), job.rows), kThreads, job);
}

}  // namespace engine::cuda
