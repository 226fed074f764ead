// Rope, and causal attention over the cache.
#include "engine/cuda/kernels/common.cuh"

namespace engine::cuda {
namespace {

constexpr unsigned kWarps = 16;
constexpr unsigned kAtOnce = 4;  // Positions whose loads a warp has in flight.

// A warp for each head of each token: the queries', then the keys'.
__global__ void Rope(const __grid_constant__ RopeJob job, const FaultWord fault) {
  const Heads& of = job.of;
  const std::size_t token = blockIdx.y, position = *of.first + token;
  AwaitPredecessor();
  const bool query = blockIdx.x < of.heads;
  float* head = query ? of.queries + (token * of.heads + blockIdx.x) * of.length
                      : of.keys + (position * of.kv_heads + blockIdx.x - of.heads) * of.length;
  if (const float* gains = query ? job.query_gains : job.key_gains; gains != nullptr) {
    float squares = 0;
    for (unsigned i = Lane(); i < of.length; i += kLanes) squares += head[i] * head[i];
    const float scale = 1 / sqrtf(Finite(WarpSum(squares), fault) / static_cast<float>(of.length) + job.epsilon);
    for (unsigned i = Lane(); i < of.length; i += kLanes) head[i] *= scale * gains[i];
    __syncwarp();
  }
  for (unsigned pair = Lane(); pair < job.pairs; pair += kLanes) {
    // Whole turns are dropped in double: a float would lose the angle at late positions.
    const double turns = static_cast<double>(position) * job.turns[pair];
    float sine = 0, cosine = 0;
    sincospif(2 * static_cast<float>(turns - rint(turns)), &sine, &cosine);
    float* a = head + (job.rotates_halves ? pair : 2 * pair);
    float* b = a + (job.rotates_halves ? job.pairs : 1);
    const float first = *a, second = *b;
    *a = first * cosine - second * sine;
    *b = first * sine + second * cosine;
  }
}

// A block for each head of each token. Its warps share the positions, each with a running softmax, and are then joined.
template <unsigned kInLane>
__global__ void __launch_bounds__(kWarps* kLanes) Attend(const AttendJob job, const FaultWord fault) {
  __shared__ float tops[kWarps], totals[kWarps], mixes[kWarps][kInLane * kLanes];
  const Heads& of = job.of;
  const unsigned warp = WarpInBlock(), positions = *of.first + blockIdx.y + 1;
  AwaitPredecessor();
  const std::size_t start = (std::size_t{blockIdx.y} * of.heads + blockIdx.x) * of.length;
  const unsigned kv_head = blockIdx.x / (of.heads / of.kv_heads);
  const auto load = [&](const float* head, float(&to)[kInLane]) {
#pragma unroll
    for (unsigned i = 0; i < kInLane; ++i) to[i] = i * kLanes + Lane() < of.length ? head[i * kLanes + Lane()] : 0;
  };

  float query[kInLane], mix[kInLane] = {}, top = -INFINITY, total = 0;
  load(of.queries + start, query);
  const float scale = 1 / sqrtf(static_cast<float>(of.length));
  for (unsigned first = warp * kAtOnce; first < positions; first += kWarps * kAtOnce) {
    float keys[kAtOnce][kInLane], values[kAtOnce][kInLane], scores[kAtOnce], highest = top;
#pragma unroll
    for (unsigned p = 0; p < kAtOnce; ++p) {
      const std::size_t at = (std::size_t{min(first + p, positions - 1)} * of.kv_heads + kv_head) * of.length;
      load(of.keys + at, keys[p]);
      load(of.values + at, values[p]);
    }
#pragma unroll
    for (unsigned p = 0; p < kAtOnce; ++p) {
      float dot = 0;
#pragma unroll
      for (unsigned i = 0; i < kInLane; ++i) dot += query[i] * keys[p][i];
      dot = WarpSum(dot);
      scores[p] = first + p < positions ? dot * scale : -INFINITY;
      highest = fmaxf(highest, scores[p]);
    }
    const float fade = expf(top - highest);
    top = highest;
    total *= fade;
#pragma unroll
    for (float& value : mix) value *= fade;
#pragma unroll
    for (unsigned p = 0; p < kAtOnce; ++p) {
      const float weight = expf(scores[p] - top);
      total += weight;
#pragma unroll
      for (unsigned i = 0; i < kInLane; ++i) mix[i] += weight * values[p][i];
    }
  }

  if (Lane() == 0) {
    tops[warp] = top;
    totals[warp] = total;
  }
#pragma unroll
  for (unsigned i = 0; i < kInLane; ++i) mixes[warp][i * kLanes + Lane()] = mix[i];
  __syncthreads();
  if (threadIdx.x >= of.length) return;
  for (const float other : tops) top = fmaxf(top, other);
  float sum = 0, weights = 0;
  for (unsigned other = 0; other < kWarps; ++other) {
    const float fade = expf(tops[other] - top);
    sum += fade * mixes[other][threadIdx.x];
    weights += fade * totals[other];
  }
  job.out[start + threadIdx.x] = Finite(sum / weights, fault);
}

}  // namespace

cudaError_t Launch(const Queue& queue, const RopeJob& job) {
  return Start(queue, Rope, dim3(job.of.heads + job.of.kv_heads, job.of.tokens), kLanes, job);
}

cudaError_t Launch(const Queue& queue, const AttendJob& job) {
  constexpr unsigned kLongest = kMaxHeadLength / kLanes;
  const dim3 blocks(job.of.heads, job.of.tokens);
  if (job.of.length <= kMaxHeadLength / 2) return Start(queue, Attend<kLongest / 2>, blocks, kWarps * kLanes, job);
  return Start(queue, Attend<kLongest>, blocks, kWarps * kLanes, job);
}

}  // namespace engine::cuda
