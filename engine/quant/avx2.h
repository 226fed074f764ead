// The AVX2 kernels. Call them only when Available().
#pragma once

#include "engine/quant/int8.h"

namespace engine::avx2 {

// Whether this processor has AVX2 and FMA.
bool Available();

// As MultiplyInt8, with its arguments already checked. False, with nothing done, for a type with no kernel here.
bool Multiply(Type type, const char* rows, const Int8Row& x, std::span<float> out);

// As DecodeRow, bit for bit, on the same terms.
bool Decode(Type type, const char* row, std::span<float> out);

float Dot(const float* a, const float* b, std::size_t length);

}  // namespace engine::avx2
