// ggml's tensor types and the size of their blocks.
#pragma once

#include <cstdint>
#include <string>

namespace engine {

// The values are ggml's. A file may hold any number; only those that the engine's code mentions have a name here.
enum class Type : std::uint32_t {
  kF32 = 0,
  kF16 = 1,
  kQ4_0 = 2,
  kQ5_0 = 6,
  kQ5_1 = 7,
  kQ8_0 = 8,
  kQ4_K = 12,
  kQ5_K = 13,
  kQ6_K = 14,
  kIQ4_NL = 20,
  kBF16 = 30,
  kMXFP4 = 39,
};

struct TypeTraits {
  std::uint32_t id;
  const char* name;
  std::uint32_t block_values;
  std::uint32_t block_bytes;
};

// Null for a type that is unknown, or that ggml has retired.
const TypeTraits* FindTraits(Type type);

// Refuses an unknown type.
const TypeTraits& Traits(Type type);

// "Q4_K", or "unknown(200)".
std::string TypeName(Type type);

// The size of a row of `values`. Refuses an unknown type and a row that is not whole blocks.
std::uint64_t RowBytes(Type type, std::uint64_t values);

}  // namespace engine
