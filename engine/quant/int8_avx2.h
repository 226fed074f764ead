// The AVX2 kernels behind MultiplyInt8.
#pragma once

#include "engine/quant/int8.h"

namespace engine::avx2 {

// Whether this processor has AVX2 and FMA.
bool Available();

// As MultiplyInt8, with its arguments already checked. False, with nothing done, for a type with no kernel here.
bool Multiply(Type type, const char* rows, const Int8Row& x, std::span<float> out);

}  // namespace engine::avx2
