// Plain values to and from the little-endian bytes that every format here stores.
#pragma once

#include <bit>
#include <cstring>
#include <string>

namespace engine {

static_assert(std::endian::native == std::endian::little, "the engine reads little-endian files in place");

// `at` need not be aligned.
template <class T>
T Load(const void* at) {
  T value;
  std::memcpy(&value, at, sizeof(T));
  return value;
}

template <class T>
void Append(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

}  // namespace engine
