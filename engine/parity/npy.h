// NumPy's .npy files, for T of float or std::int32_t.
#pragma once

#include <string>

#include "engine/array.h"
#include "engine/checked.h"

namespace engine {

inline constexpr std::uint64_t kMaxNpyValues = std::uint64_t{1} << 32;

// Floats may be stored in 16, 32 or 64 bits and integers in 32 or 64, in C or Fortran order. Refuses the rest by name.
template <class T>
Array<T> ReadNpy(const std::string& path);

template <class T>
void WriteNpy(const std::string& path, const Array<T>& array);

}  // namespace engine
