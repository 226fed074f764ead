// Values with a shape, the last index varying fastest, as NumPy has them.
#pragma once

#include <cstdint>
#include <vector>

namespace engine {

template <class T>
struct Array {
  std::vector<std::uint64_t> shape;
  std::vector<T> values;
  bool operator==(const Array&) const = default;
};

}  // namespace engine
