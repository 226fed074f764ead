// Rows of weights as floats, equal to ggml's value for value.
#pragma once

#include <span>

#include "engine/quant/type.h"

namespace engine {

enum class Kernels { kPortable, kAvx2 };

// The fastest that this processor runs.
Kernels BestKernels();

// Refuses a type that DecodeRow cannot decode, by its name.
void RequireDecodable(Type type);

// `row` holds RowBytes(type, out.size()) bytes, and need not be aligned.
void DecodeRow(Type type, const char* row, std::span<float> out, Kernels kernels = Kernels::kPortable);

}  // namespace engine
