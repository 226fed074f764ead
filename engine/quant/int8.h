// Activations quantized to int8, and their product with a row of weights.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/quant/decode.h"

namespace engine {

// How an activation is blocked. It follows from the type of the weights that it will meet.
enum class Form { kQ8Act, kQ8Blocks32 };
inline constexpr std::array kForms = {Form::kQ8Act, Form::kQ8Blocks32};

const char* FormName(Form form);

// Q8Act for weights in blocks of 256, the K-quants among them; Q8Blocks32 for the others.
Form FormOf(Type weights);

// value = scale * quant. The sums of runs of quants let a product apply the weights' offsets once for each run.
template <int Values, int Run>
struct Int8Block {
  static constexpr int kValues = Values;
  static constexpr int kRun = Run;
  float scale;
  std::array<std::int8_t, Values> quants;
  std::array<std::int16_t, Values / Run> sums;
};
using Q8ActBlock = Int8Block<256, 16>;
using Q8Block32 = Int8Block<32, 32>;

// The size of one quantized row of `values`.
std::uint64_t FormBytes(Form form, std::uint64_t values);

// One quantized row. Only the blocks of its form are filled; the last is padded with zeros.
struct Int8Row {
  Int8Row() = default;
  // A block that holds a value which is not finite gets a NaN scale, so that its products are NaN too.
  Int8Row(Form row_form, std::span<const float> row);

  Form form = Form::kQ8Blocks32;
  std::size_t values = 0;
  std::vector<Q8ActBlock> wide;
  std::vector<Q8Block32> narrow;
};

// Fills `out` with the products of `x` and consecutive rows of weights that start at `rows`. Refuses an `x` of another
// form than the type's.
void MultiplyInt8(Kernels kernels, Type type, const char* rows, const Int8Row& x, std::span<float> out);

}  // namespace engine
