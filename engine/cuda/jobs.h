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

// Each slot's expert, and those that this card holds. Without `chosen`, a job has no experts and does every row.
struct Slots {
  const std::int32_t* chosen = nullptr;
  std::uint32_t experts = 0;
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

// Each of `rows` outputs is the product of one input with every row of the weights.
struct ProductsJob {
  enum class Then { kStore, kAdd, kSwiGluOfPair, kSwiGluOfGate };

  Weights weights;
  const float* x = nullptr;
  // For a job with `slots`: the inputs are rounded to int8, and this is room for them in the weights' form.
  void* quantized = nullptr;
  float* out = nullptr;
  std::uint32_t rows = 0;
  Then then = Then::kStore;
  const char* up = nullptr;     // kSwiGluOfPair: weights like the first, which are the gate.
  const float* gate = nullptr;  // kSwiGluOfGate: the gate's products, shaped as `out`.
  Slots slots;
  bool chosen_earlier = false;               // Whether `slots.chosen` was written before the job ahead of this one.
  std::uint32_t rows_for_input = 1;          // Consecutive outputs that share an input.
  const std::uint32_t* first_row = nullptr;  // The row of `out` to start at, if not 0; see EmbedJob.
};

// A pass starts with this job, which also leaves the first token's position on the card. The later jobs read it there,
// so that a recording of them serves every position. None of them may come right after this one.
struct EmbedJob {
  Weights table;
  const std::int32_t* ids = nullptr;
  float* out = nullptr;
  std::uint32_t tokens = 0;
  std::uint32_t first_position = 0;
  std::uint32_t* first_position_out = nullptr;
};

struct NormJob {
  const float* x = nullptr;
  const float* gains = nullptr;
  float* out = nullptr;
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  float epsilon = 0;
};

// One layer's attention for `tokens` tokens from position `*first`; see EmbedJob.
struct Heads {
  float* queries = nullptr;  // [tokens, heads, length]
  float* keys = nullptr;     // [positions, kv_heads, length]
  float* values = nullptr;
  std::uint32_t heads = 0;
  std::uint32_t kv_heads = 0;
  std::uint32_t length = 0;
  const std::uint32_t* first = nullptr;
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
