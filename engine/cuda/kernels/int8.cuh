// Activations as int8: how a row is rounded, by the same arithmetic as on the host, and how it meets weights. The row
// is stored in the order in which the weights' layout has its values, so that a warp's loads are consecutive.
#pragma once

#include <cfloat>

#include "engine/cuda/kernels/layouts.cuh"

namespace engine::cuda {

// One row, in three planes that take the bytes that the row does on the host.
struct RoundedRow {
  uint4* quants;       // The first run of 16 of every piece, and then the second.
  std::int16_t* sums;  // Of each piece's two runs.
  float* scales;       // Of each block of the form.
  unsigned pieces;     // Of 32 values, which make whole blocks.

  __host__ __device__ static unsigned Pieces(unsigned columns) { return Covering(columns, Piece::kValues); }

  // Row `row` of `rows` that share `memory`.
  template <class Layout>
  __device__ static RoundedRow In(void* memory, unsigned columns, unsigned row, unsigned rows) {
    constexpr unsigned kPiecesInBlock = Layout::kFormBlock / Piece::kValues;
    const unsigned pieces = Pieces(columns);
    const std::size_t before = std::size_t{row} * pieces, all = std::size_t{rows} * pieces;
    auto* quants = static_cast<uint4*>(memory);
    auto* sums = reinterpret_cast<std::int16_t*>(quants + 2 * all);
    auto* scales = reinterpret_cast<float*>(sums + 2 * all);
    return {quants + 2 * before, sums + 2 * before, scales + before / kPiecesInBlock, pieces};
  }

  // Where the eight values lie that have this number, counting four to a piece.
  __device__ std::uint64_t& Eighth(unsigned index) const {
    return reinterpret_cast<std::uint64_t*>(quants + index / 2 % 2 * pieces + index / 4)[index % 2];
  }
};

// Rounds the eight floats of `x` that have this number. The lanes of a warp call it together, with consecutive numbers.
template <class Layout>
__device__ void RoundEight(const float* x, unsigned columns, unsigned index, const RoundedRow& row, FaultWord fault) {
  constexpr unsigned kValues = Eight::kValues, kLanesInBlock = Layout::kFormBlock / kValues;
  float values[kValues] = {};
  if constexpr (kPlain<Layout>) {
#pragma unroll
    for (unsigned i = 0; i < kValues; ++i) values[i] = index * kValues + i < columns ? x[index * kValues + i] : 0;
  } else if (index * kValues < columns) {
    LoadColumns<Layout>(x + Layout::Column(index / 4, index % 4 * kValues), values);
  }
  float largest = 0;
#pragma unroll
  for (const float value : values) largest = fmaxf(largest, isfinite(value) ? fabsf(value) : INFINITY);
#pragma unroll
  for (unsigned step = 1; step < kLanesInBlock; step *= 2)
    largest = fmaxf(largest, __shfl_xor_sync(kAllLanes, largest, step));

  const float scale = Finite(largest, fault) / 127;
  std::uint64_t quants = 0;
  int sum = 0;
#pragma unroll
  for (unsigned i = 0; i < kValues; ++i) {
    const int quant = scale >= FLT_MIN ? __float2int_rn(values[i] / scale) : 0;
    quants |= std::uint64_t{static_cast<std::uint8_t>(quant)} << 8 * i;
    sum += quant;
  }
  sum += __shfl_xor_sync(kAllLanes, sum, 1);
  if (index >= 4 * row.pieces) return;
  row.Eighth(index) = quants;
  if (index % 2 == 0) row.sums[index / 2] = static_cast<std::int16_t>(sum);
  if (index % kLanesInBlock == 0) row.scales[index / kLanesInBlock] = scale;
}

// The part of a row that meets one piece of quantized weights.
template <class Layout>
class Int8Part {
 public:
  using Input = RoundedRow;

  __device__ Int8Part(const RoundedRow& x, unsigned piece)
      : quants_{x.quants[piece], x.quants[x.pieces + piece]},
        sums_(reinterpret_cast<const int*>(x.sums)[piece]),
        scale_(x.scales[piece / (Layout::kFormBlock / Piece::kValues)]) {}

  // Each rounding is spelled out, so that every kernel that is built from this gives the same bits.
  __device__ float AddTo(float sum, const Layout& weights) const {
    if constexpr (std::is_base_of_v<Coded, Layout>) {
      const int plus = Dot(weights.quants[1], 1, Dot(weights.quants[0], 0));
      const int minus = Dot(weights.minus[1], 1, Dot(weights.minus[0], 0));
      return fmaf(scale_, __fmul_rn(weights.scale, static_cast<float>(plus - minus)), sum);
    } else {
      const int scaled =
          Dot(weights.quants[0], 0) * weights.factors[0] + Dot(weights.quants[1], 1) * weights.factors[1];
      const int shifted = __dp2a_lo(sums_, static_cast<int>(weights.minimums), 0);
      const float offset = __fmul_rn(weights.offset, static_cast<float>(shifted));
      return fmaf(scale_, fmaf(weights.scale, static_cast<float>(scaled), -offset), sum);
    }
  }

 private:
  __device__ int Dot(const std::uint32_t (&weights)[4], int run, int sum = 0) const {
    const std::uint32_t words[] = {quants_[run].x, quants_[run].y, quants_[run].z, quants_[run].w};
#pragma unroll
    for (int i = 0; i < 4; ++i) sum = __dp4a(static_cast<int>(weights[i]), static_cast<int>(words[i]), sum);
    return sum;
  }

  uint4 quants_[2];
  int sums_;  // Two, of 16 bits.
  float scale_;
};

}  // namespace engine::cuda
