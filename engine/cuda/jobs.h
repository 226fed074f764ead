// The work that kernels do, as plain values. Every pointer is one that the card can reach: its own memory, or pinned.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/quant/type.h"

namespace engine::cuda {

inline constexpr std::uint32_t kMaxHeadLength = 256;
inline constexpr std::uint32_t kMaxRows = 65535;       // Tokens, or slots, in one job.
inline constexpr std::uint32_t kMaxColumns = 1 << 20;  // Of quantized activations.

// Laid out as in the file. Q4_K and Q5_K start at a multiple of 16; an expert tensor is several, back to back.
struct Weights {
  Type type = Type::kF32;
  const char* data = nullptr;
  std::uint32_t columns = 0;
  std::uint32_t rows = 0;
  std::size_t row_bytes = 0;
};

// Quantized activations. They take the bytes that they do on the host, but in three planes, so that loads are aligned.
struct Int8Rows {
  std::int8_t* quants = nullptr;
  std::int16_t* sums = nullptr;  // Of each 16 quants.
  float* scales = nullptr;       // Of each block.
  std::uint32_t block = 0;       // Values in a block: 256 or 32, by the form.
  std::uint32_t padded = 0;      // Values in a row, which is whole blocks.
};

// Each slot's expert, and those that this card holds. Without `chosen`, a job has no experts and does every row.
struct Slots {
  const std::int32_t* chosen = nullptr;
  std::uint32_t experts = 0;
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

struct QuantizeJob {
  const float* x = nullptr;
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  Int8Rows out;
  Slots slots;
};

// Each of `rows` outputs is the product of one input with every row of the weights. `slots.chosen` must have been
// written before the job ahead of this one was launched.
struct ProductsJob {
  enum class Then { kStore, kAdd, kSwiGluOfPair, kSwiGluOfGate };

  Weights weights;
  const float* x = nullptr;  // Without it, `quantized` is the input, in the weights' form.
  Int8Rows quantized;
  float* out = nullptr;
  std::uint32_t rows = 0;
  Then then = Then::kStore;
  const char* up = nullptr;     // kSwiGluOfPair: weights like the first, which are the gate.
  const float* gate = nullptr;  // kSwiGluOfGate: the gate's products, shaped as `out`.
  Slots slots;
  std::uint32_t rows_for_input = 1;  // Consecutive outputs that share an input.
};

struct EmbedJob {
  Weights table;
  const std::int32_t* ids = nullptr;
  float* out = nullptr;
  std::uint32_t tokens = 0;
};

struct NormJob {
  const float* x = nullptr;
  const float* gains = nullptr;
  float* out = nullptr;
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  float epsilon = 0;
};

// One layer's attention for `tokens` tokens from position `first`.
struct Heads {
  float* queries = nullptr;  // [tokens, heads, length]
  float* keys = nullptr;     // [positions, kv_heads, length]
  float* values = nullptr;
  std::uint32_t heads = 0;
  std::uint32_t kv_heads = 0;
  std::uint32_t length = 0;
  std::uint32_t first = 0;
  std::uint32_t tokens = 0;
};

// Normalises the new queries and keys where there are gains, and applies rope to them, in place.
struct RopeJob {
  Heads of;
  const float* query_gains = nullptr;
  const float* key_gains = nullptr;
  float epsilon = 0;
  bool rotates_halves = false;
  std::uint32_t pairs = 0;
  double turns[kMaxHeadLength / 2] = {};  // For each position, of each pair.
};

struct AttendJob {
  Heads of;
  float* out = nullptr;  // Shaped as the queries.
};

// Writes each token's best experts to `own`, and those or the `forced` ones to `chosen`.
struct RouteJob {
  const float* scores = nullptr;  // [tokens, experts]
  std::uint32_t tokens = 0;
  std::uint32_t experts = 0;
  std::uint32_t used = 0;
  std::int32_t* chosen = nullptr;  // [tokens, used]
  std::int32_t* own = nullptr;
  const std::int32_t* forced = nullptr;
  std::uint32_t stride = 0;  // Between tokens, in `own` and `forced`.
};

// Adds to each token's residual its slots' rows, weighted by the softmax of their scores.
struct MixJob {
  const float* scores = nullptr;
  Slots slots;
  const float* held_rows = nullptr;   // [slots, hidden]: read where this card holds the expert,
  const float* other_rows = nullptr;  // and these where it does not.
  float* residual = nullptr;
  std::uint32_t tokens = 0;
  std::uint32_t used = 0;
  std::uint32_t hidden = 0;
};

// Adds every 32-bit word to `sum`, and does nothing else: the yardstick for a kernel that memory limits.
struct ReadJob {
  const void* data = nullptr;
  std::size_t bytes = 0;  // A multiple of 16.
  std::uint32_t* sum = nullptr;
};

}  // namespace engine::cuda
