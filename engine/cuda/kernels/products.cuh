// What the two kernels for rows of weights times an activation share: products.cu reads the weights where they are, and
// staged.cu brings them to shared memory first. A group of lanes takes two rows, and each lane a piece of both, so that
// one load of the activation serves both. The order of every sum follows from the weights' shape alone, so neither the
// kernel, the batch nor the card's share changes a bit.
#pragma once

#include <optional>

#include "engine/cuda/kernels/int8.cuh"

namespace engine::cuda {

using Then = ProductsJob::Then;

// How a warp is divided into groups. A group's two rows are the gate and the up of one output, or else two outputs.
struct Groups {
  unsigned lanes = kLanes;
  unsigned outputs = 2;
  unsigned in_warp = 1;

  // Short rows get fewer lanes, which then have several pieces each, and fewer sums to exchange.
  static Groups For(const ProductsJob& job) {
    if (job.then == Then::kSwiGluOfPair) return {kLanes, 1, 1};
    const bool short_rows = job.quantized != nullptr && RoundedRow::Pieces(job.weights.columns) <= kLanes;
    return short_rows ? Groups{kLanes / 4, 2, 4} : Groups{kLanes, 2, 1};
  }

  __host__ __device__ unsigned OutputsInWarp() const { return in_warp * outputs; }

  // The first output of this lane's group, counted from the warp's.
  __device__ unsigned FirstOutput() const { return Lane() * in_warp / kLanes * outputs; }

  __device__ unsigned LaneInGroup() const { return Lane() & (lanes - 1); }
};

// A lane's part of the products of its group's two rows.
template <class Layout, class Part>
__device__ float2 LaneSums(const char* const (&rows)[2], unsigned columns, const typename Part::Input& x,
                           const Groups& groups) {
  const unsigned pieces = Covering(columns, Layout::kValues), lane = groups.LaneInGroup();
  float sums[2] = {};
  // Counted in eights, so that the compiler sees that a lane's place in a block of 256 never changes.
  const unsigned eights = (pieces + 7 - lane % 8) / 8;
#pragma unroll 1
  for (unsigned eight = lane / 8; eight < eights; eight += groups.lanes / 8) {
    const unsigned piece = eight * 8 + lane % 8;
    __builtin_assume(eight < kMaxColumns);
    const Part part(x, piece);
#pragma unroll
    for (unsigned i = 0; i < 2; ++i) sums[i] = part.AddTo(sums[i], Layout(rows[i], piece, columns));
  }
  return {sums[0], sums[1]};
}

// The lower half of the group gets the first row's product, and the upper half the second's.
__device__ inline float GroupSum(float2 sums, const Groups& groups) {
  const bool upper = groups.LaneInGroup() >= groups.lanes / 2;
  float sum = (upper ? sums.y : sums.x) + __shfl_xor_sync(kAllLanes, upper ? sums.x : sums.y, groups.lanes / 2);
#pragma unroll
  for (unsigned step = kLanes / 4; step != 0; step /= 2) {
    if (step <= 2 || step < groups.lanes / 2) sum += __shfl_xor_sync(kAllLanes, sum, step);
  }
  return sum;
}

__device__ inline float SwiGlu(float gate, float up) { return gate / (1 + expf(-gate)) * up; }

// Writes the group's outputs to row `row` of `job.out`. `first` is the group's first output.
__device__ inline void Finish(const ProductsJob& job, Then then, const Groups& groups, std::size_t row, unsigned first,
                              float2 sums, FaultWord fault) {
  float value = GroupSum(sums, groups);
  const bool pair = then == Then::kSwiGluOfPair;
  const float up = pair ? __shfl_xor_sync(kAllLanes, value, groups.lanes / 2) : 0;
  const bool second = !pair && groups.LaneInGroup() == groups.lanes / 2;
  const unsigned output = first + (second ? 1 : 0);
  if ((groups.LaneInGroup() != 0 && !second) || output >= job.weights.rows) return;
  const std::size_t at = row * job.weights.rows + output;
  if (pair) value = SwiGlu(value, up);
  if (then == Then::kAdd) value += job.out[at];
  if (then == Then::kSwiGluOfGate) value = SwiGlu(job.gate[at], value);
  job.out[at] = Finite(value, fault);
}

cudaError_t LaunchQuantize(const Queue& queue, const ProductsJob& job);

// Nothing is launched for a job that the staged kernel is not made for.
std::optional<cudaError_t> LaunchStaged(const Queue& queue, const ProductsJob& job);

}  // namespace engine::cuda
