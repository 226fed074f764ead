// Rows of weights times one activation, for any batch and type. The lanes read the weights straight from memory.
#include "engine/cuda/kernels/products.cuh"

namespace engine::cuda {
namespace {

// Chosen on an H100 and an H200, where more rows, fewer registers, unrolling and L2 prefetches were each slower.
constexpr unsigned kWarps = 2;

template <class Part>
constexpr int kBlocksOnMultiprocessor = sizeof(Part) > 64 ? 8 : 16;  // 128 or 64 registers for each thread.

struct DirectJob : ProductsJob {
  Groups groups;
};

struct FloatRow {
  const float* values;
  unsigned columns;
};

// The part of a row of floats that meets one piece of quantized weights.
template <class Layout>
struct FloatPart {
  using Input = FloatRow;
  float values[Piece::kValues];
  float sums[2] = {};

  __device__ FloatPart(const FloatRow& x, unsigned piece) {
    LoadColumns<Layout>(x.values + Layout::Column(piece, 0), values);
#pragma unroll
    for (int i = 0; i < 32; i += 4) sums[i / 16] += (values[i] + values[i + 1]) + (values[i + 2] + values[i + 3]);
  }

  __device__ float AddTo(float sum, const Layout& weights) const {
    float scaled = 0, shifted = 0;
#pragma unroll
    for (int run = 0; run < 2; ++run) {
      float dot = 0;
#pragma unroll
      for (int i = 0; i < 16; ++i) dot += weights.Quant(run, i) * values[run * 16 + i];
      scaled += dot * static_cast<float>(weights.factors[run]);
      shifted += sums[run] * weights.Minimum(run);
    }
    return sum + (weights.scale * scaled - weights.offset * shifted);
  }
};

// For weights that are floats themselves.
template <class Row>
struct PlainPart : Eight {
  using Input = Row;

  __device__ PlainPart(const RoundedRow& x, unsigned piece) {
    const std::uint64_t quants = x.Eighth(piece);
    const float scale = x.scales[piece / 4];
#pragma unroll
    for (unsigned i = 0; i < kValues; ++i) values[i] = scale * static_cast<std::int8_t>(quants >> 8 * i);
  }

  __device__ PlainPart(const FloatRow& x, unsigned piece) {
#pragma unroll
    for (unsigned i = 0; i < kValues; ++i)
      values[i] = piece * kValues + i < x.columns ? x.values[piece * kValues + i] : 0;
  }

  __device__ float AddTo(float sum, const Eight& weights) const {
    float dot = 0;
#pragma unroll
    for (unsigned i = 0; i < kValues; ++i) dot += weights.values[i] * values[i];
    return sum + dot;
  }
};

template <class Layout, class Input>
__device__ Input InputOf(const ProductsJob& job) {
  const unsigned columns = job.weights.columns, input = blockIdx.y / job.rows_for_input;
  if constexpr (std::is_same_v<Input, FloatRow>) {
    return {job.x + std::size_t{input} * columns, columns};
  } else {
    return RoundedRow::In<Layout>(job.quantized, columns, input, job.rows / job.rows_for_input);
  }
}

// What this reads before it waits was written before the kernel ahead of it was launched.
template <class Layout, class Part>
__global__ void __launch_bounds__(kWarps* kLanes, kBlocksOnMultiprocessor<Part>)
    Products(const DirectJob job, const FaultWord fault) {
  using Input = typename Part::Input;
  const Weights& weights = job.weights;
  const Groups groups = std::is_same_v<Input, FloatRow> ? Groups{kLanes, job.groups.outputs, 1} : job.groups;
  const unsigned of_warp = Warp() * groups.OutputsInWarp(), first = of_warp + groups.FirstOutput();
  const bool routed = job.slots.chosen != nullptr;
  const auto expert = static_cast<std::uint32_t>(routed ? job.slots.chosen[blockIdx.y] : 0);
  if (of_warp >= weights.rows || (routed && !Holds(job.slots, expert))) {
    AwaitPredecessor();
    if (routed && expert >= job.slots.experts) Raise(fault, Trouble::kBadIndex);
    return;
  }

  const auto row_of = [&](const char* matrices, unsigned row) {
    return matrices +
           (std::size_t{expert - job.slots.first} * weights.rows + min(row, weights.rows - 1)) * weights.row_bytes;
  };
  const bool pair = job.then == Then::kSwiGluOfPair;
  const char* const rows[] = {row_of(weights.data, first),
                              pair ? row_of(job.up, first) : row_of(weights.data, first + 1)};
  const unsigned out_row = blockIdx.y + (job.first_row != nullptr ? *job.first_row : 0);
  const Input x = InputOf<Layout, Input>(job);
  AwaitPredecessor();
  Finish(job, job.then, groups, out_row, first, LaneSums<Layout, Part>(rows, weights.columns, x, groups), fault);
}

}  // namespace

cudaError_t Launch(const Queue& queue, const ProductsJob& job) {
  if (job.quantized != nullptr) {
    if (const std::optional<cudaError_t> staged = LaunchStaged(queue, job)) return *staged;
    if (const cudaError_t status = LaunchQuantize(queue, job); status != cudaSuccess) return status;
  }
  const DirectJob direct{job, Groups::For(job)};
  const dim3 blocks(Covering(job.weights.rows, kWarps * direct.groups.OutputsInWarp()), job.rows);
  return VisitLayout(job.weights.type, [&]<class Layout>(Of<Layout>) {
    using Floats = std::conditional_t<kPlain<Layout>, PlainPart<FloatRow>, FloatPart<Layout>>;
    using Int8 = std::conditional_t<kPlain<Layout>, PlainPart<RoundedRow>, Int8Part<Layout>>;
    const auto kernel = job.quantized == nullptr ? Products<Layout, Floats> : Products<Layout, Int8>;
    return Start(queue, kernel, blocks, kWarps * kLanes, direct);
  });
}

}  // namespace engine::cuda
