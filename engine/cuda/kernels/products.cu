// Rows of weights times one activation. A warp takes two rows and its lanes a piece each, so that one load of the
// activation serves both. The order of every sum is fixed: neither the batch nor the card's share changes a bit.
#include "engine/cuda/kernels/layouts.cuh"

namespace engine::cuda {
namespace {

// Chosen on an H100 and an H200, where more rows, fewer registers, unrolling and L2 prefetches were each slower.
constexpr unsigned kRowsInWarp = 2;
constexpr unsigned kWarps = 2;

template <class Part>
constexpr int kBlocksOnMultiprocessor = sizeof(Part) > 64 ? 8 : 16;  // 128 or 64 registers for each thread.

using Then = ProductsJob::Then;

// The part of an activation that meets one piece of weights.
template <class Layout>
struct Int8Part {
  Words quants[2];
  int sums[2];
  float scale;

  __device__ Int8Part(const ProductsJob& job, unsigned input, unsigned piece) {
    const Int8Rows& x = job.quantized;
    // Counted in runs of 16, which 32 bits hold.
    const unsigned first = input * (x.padded / 16) + Layout::Place(piece, 0) / 16, apart = Layout::Place(0, 1) / 16;
#pragma unroll
    for (unsigned run = 0; run < 2; ++run) {
      const uint4 words = (reinterpret_cast<const uint4*>(x.quants) + first)[run * apart];
      quants[run] = {{words.x, words.y, words.z, words.w}};
      sums[run] = (x.sums + first)[run * apart];
    }
    scale = x.scales[first / (Layout::kFormBlock / 16)];
  }

  __device__ float Times(const Piece& weights) const {
    int scaled = 0, shifted = 0;
#pragma unroll
    for (int run = 0; run < 2; ++run) {
      int dot = 0;
#pragma unroll
      for (int i = 0; i < 4; ++i)
        dot = __dp4a(static_cast<int>(weights.quants[run][i]), static_cast<int>(quants[run].at[i]), dot);
      scaled += dot * weights.factors[run];
      shifted += sums[run] * weights.minimums[run];
    }
    return scale * (weights.scale * static_cast<float>(scaled) - weights.offset * static_cast<float>(shifted));
  }
};

template <class Layout>
struct FloatPart {
  float values[2][16];
  float sums[2] = {};

  __device__ FloatPart(const ProductsJob& job, unsigned input, unsigned piece) {
    const float* x = job.x + std::size_t{input} * job.weights.columns;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const float4 four = reinterpret_cast<const float4*>(x + Layout::Place(piece, i / 4))[i % 4];
      float* to = &values[i / 4][i % 4 * 4];
      to[0] = four.x, to[1] = four.y, to[2] = four.z, to[3] = four.w;
      sums[i / 4] += (four.x + four.y) + (four.z + four.w);
    }
  }

  __device__ float Times(const Piece& weights) const {
    float scaled = 0, shifted = 0;
#pragma unroll
    for (int run = 0; run < 2; ++run) {
      float dot = 0;
#pragma unroll
      for (int i = 0; i < 16; ++i) dot += weights.Quant(run, i) * values[run][i];
      scaled += dot * static_cast<float>(weights.factors[run]);
      shifted += sums[run] * static_cast<float>(weights.minimums[run]);
    }
    return weights.scale * scaled - weights.offset * shifted;
  }
};

// For weights that are floats themselves.
template <bool kQuantized>
struct PlainPart : Eight {
  __device__ PlainPart(const ProductsJob& job, unsigned input, unsigned piece) {
    if constexpr (kQuantized) {
      const std::size_t start = std::size_t{input} * job.quantized.padded + piece * kValues;
      const auto quants = *reinterpret_cast<const std::uint64_t*>(job.quantized.quants + start);
      const float scale = job.quantized.scales[start / Narrow::kFormBlock];
#pragma unroll
      for (unsigned i = 0; i < kValues; ++i) values[i] = scale * static_cast<std::int8_t>(quants >> 8 * i);
    } else {
      const float* x = job.x + std::size_t{input} * job.weights.columns;
#pragma unroll
      for (unsigned i = 0; i < kValues; ++i)
        values[i] = piece * kValues + i < job.weights.columns ? x[piece * kValues + i] : 0;
    }
  }

  __device__ float Times(const Eight& weights) const {
    float dot = 0;
#pragma unroll
    for (unsigned i = 0; i < kValues; ++i) dot += weights.values[i] * values[i];
    return dot;
  }
};

__device__ float SwiGlu(float gate, float up) { return gate / (1 + expf(-gate)) * up; }

__host__ __device__ unsigned OutputsInWarp(Then then) {
  return then == Then::kSwiGluOfPair ? kRowsInWarp / 2 : kRowsInWarp;
}

// Lane i finishes the warp's output i.
__device__ void Finish(const ProductsJob& job, unsigned first, const float (&sums)[kRowsInWarp], FaultWord fault) {
  float value = 0, up = 0;
#pragma unroll
  for (unsigned i = 0; i < kRowsInWarp; ++i) {
    const float sum = WarpSum(sums[i]);
    if (i == Lane()) value = sum;
    if (i == Lane() + kRowsInWarp / 2) up = sum;
  }
  if (Lane() >= OutputsInWarp(job.then) || first + Lane() >= job.weights.rows) return;
  const std::size_t at = std::size_t{blockIdx.y} * job.weights.rows + first + Lane();
  if (job.then == Then::kAdd) value += job.out[at];
  if (job.then == Then::kSwiGluOfPair) value = SwiGlu(value, up);
  if (job.then == Then::kSwiGluOfGate) value = SwiGlu(job.gate[at], value);
  job.out[at] = Finite(value, fault);
}

template <class Layout, class Part>
__global__ void __launch_bounds__(kWarps* kLanes, kBlocksOnMultiprocessor<Part>)
    Products(const ProductsJob job, const FaultWord fault) {
  const Weights& weights = job.weights;
  const unsigned outputs = OutputsInWarp(job.then), first = Warp() * outputs;
  const bool routed = job.slots.chosen != nullptr;
  const auto expert = static_cast<std::uint32_t>(routed ? job.slots.chosen[blockIdx.y] : 0);
  if (first >= weights.rows || (routed && !Holds(job.slots, expert))) {
    AwaitPredecessor();
    if (routed && expert >= job.slots.experts) Raise(fault, Trouble::kBadIndex);
    return;
  }

  const char* rows[kRowsInWarp];
#pragma unroll
  for (unsigned i = 0; i < kRowsInWarp; ++i) {
    const unsigned row = min(first + (i < outputs ? i : i - outputs), weights.rows - 1);
    rows[i] = (i < outputs ? weights.data : job.up) +
              (std::size_t{expert - job.slots.first} * weights.rows + row) * weights.row_bytes;
  }
  const unsigned pieces = Covering(weights.columns, Layout::kValues);
  AwaitPredecessor();

  const unsigned input = blockIdx.y / job.rows_for_input;
  float sums[kRowsInWarp] = {};
#pragma unroll 1
  for (unsigned piece = Lane(); piece < pieces; piece += kLanes) {
    const Part part(job, input, piece);
#pragma unroll
    for (unsigned i = 0; i < kRowsInWarp; ++i) sums[i] += part.Times(Layout(rows[i], piece, weights.columns));
  }
  Finish(job, first, sums, fault);
}

}  // namespace

cudaError_t Launch(const Queue& queue, const ProductsJob& job) {
  const dim3 blocks(Covering(job.weights.rows, kWarps * OutputsInWarp(job.then)), job.rows);
  return VisitLayout(job.weights.type, [&]<class Layout>(Of<Layout>) {
    constexpr bool kPlain = std::is_base_of_v<Eight, Layout>;
    using Floats = std::conditional_t<kPlain, PlainPart<false>, FloatPart<Layout>>;
    using Int8 = std::conditional_t<kPlain, PlainPart<true>, Int8Part<Layout>>;
    if (job.x != nullptr) return Start(queue, Products<Layout, Floats>, blocks, kWarps * kLanes, job);
    return Start(queue, Products<Layout, Int8>, blocks, kWarps * kLanes, job);
  });
}

}  // namespace engine::cuda
