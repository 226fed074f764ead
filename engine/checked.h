// Overflow-checked arithmetic on sizes. Figures from a file or a command line are combined only through these.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "engine/error.h"

namespace engine {

inline constexpr std::uint64_t kKiB = 1024;
inline constexpr std::uint64_t kMiB = 1024 * kKiB;
inline constexpr std::uint64_t kGiB = 1024 * kMiB;

inline std::uint64_t Sum(std::initializer_list<std::uint64_t> terms) {
  std::uint64_t sum = 0;
  for (const std::uint64_t term : terms) {
    const std::uint64_t before = sum;
    if (__builtin_add_overflow(before, term, &sum)) Refuse(Fault::kOverflow, "overflow in {} + {}", before, term);
  }
  return sum;
}

inline std::uint64_t Product(std::initializer_list<std::uint64_t> factors) {
  std::uint64_t product = 1;
  for (const std::uint64_t factor : factors) {
    const std::uint64_t before = product;
    if (__builtin_mul_overflow(before, factor, &product)) {
      Refuse(Fault::kOverflow, "overflow in {} x {}", before, factor);
    }
  }
  return product;
}

constexpr std::uint64_t DivideUp(std::uint64_t value, std::uint64_t unit) {
  return value / unit + (value % unit != 0 ? 1 : 0);
}

inline std::uint64_t RoundUp(std::uint64_t value, std::uint64_t unit) { return Product({DivideUp(value, unit), unit}); }

}  // namespace engine
