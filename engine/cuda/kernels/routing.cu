// Choosing each token's experts, and weighing their rows.
#include "engine/cuda/kernels/common.cuh"

namespace engine::cuda {
namespace {

constexpr unsigned kMixThreads = 256;

struct Ranked {
  float score;
  std::uint32_t expert;

  // The lower number wins among equals.
  __device__ bool Beats(const Ranked& other) const {
    return score > other.score || (score == other.score && expert < other.expert);
  }
};

// A warp for each token. Each round finds the best of those that the last round's choice beats.
__global__ void Route(const RouteJob job, const FaultWord) {
  AwaitPredecessor();
  const float* scores = job.scores + std::size_t{blockIdx.x} * job.experts;
  Ranked last{INFINITY, 0};
  for (unsigned slot = 0; slot < job.used; ++slot) {
    Ranked best{-INFINITY, UINT32_MAX};
    for (unsigned expert = Lane(); expert < job.experts; expert += kLanes) {
      const Ranked candidate{scores[expert], expert};
      if (last.Beats(candidate) && candidate.Beats(best)) best = candidate;
    }
    for (unsigned step = kLanes / 2; step != 0; step /= 2) {
      const Ranked other{__shfl_xor_sync(kAllLanes, best.score, step), __shfl_xor_sync(kAllLanes, best.expert, step)};
      if (other.Beats(best)) best = other;
    }
    last = best;
    if (Lane() != 0) continue;
    const std::size_t at = std::size_t{blockIdx.x} * job.stride + slot;
    const auto choice = static_cast<std::int32_t>(best.expert);
    if (job.own != nullptr) job.own[at] = choice;
    job.chosen[blockIdx.x * job.used + slot] = job.forced != nullptr ? job.forced[at] : choice;
  }
}

__global__ void Mix(const MixJob job, const FaultWord fault) {
  AwaitPredecessor();
  const std::size_t token = blockIdx.y;
  const unsigned column = blockIdx.x * kMixThreads + threadIdx.x;
  if (column >= job.hidden) return;
  const std::int32_t* chosen = job.slots.chosen + token * job.used;
  const float* scores = job.scores + token * job.slots.experts;
  float top = -INFINITY;
  bool known = true;
#pragma unroll 8
  for (unsigned slot = 0; slot < job.used; ++slot) {
    const auto expert = static_cast<std::uint32_t>(chosen[slot]);
    known &= expert < job.slots.experts;
    top = fmaxf(top, scores[min(expert, job.slots.experts - 1)]);
  }
  if (!known) return Raise(fault, Trouble::kBadIndex);
  float sum = 0, total = 0;
#pragma unroll 8
  for (unsigned slot = 0; slot < job.used; ++slot) {
    const float weight = expf(scores[chosen[slot]] - top);
    const float* rows = Holds(job.slots, chosen[slot]) ? job.held_rows : job.other_rows;
    sum += weight * rows[(token * job.used + slot) * job.hidden + column];
    total += weight;
  }
  float& residual = job.residual[token * job.hidden + column];
  residual = Finite(residual + sum / total, fault);
}

}  // namespace

cudaError_t Launch(const Queue& queue, const RouteJob& job) {
  return Start(queue, Route, dim3(job.tokens), kLanes, job);
}

cudaError_t Launch(const Queue& queue, const MixJob& job) {
  return Start(queue, Mix, dim3(Covering(job.hidden, kMixThreads), job.tokens), kMixThreads, job);
}

}  // namespace engine::cuda
