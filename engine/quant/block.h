// The layout of each quantized block that the engine decodes. A layout unpacks a block into small integers and the
// scales of their groups: value = scale * quant - offset. Decoding and the portable int8 product both start from that.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "engine/bytes.h"
#include "engine/quant/type.h"

namespace engine::block {

inline float HalfToFloat(std::uint16_t half) {
  const std::uint32_t magnitude = (half & 0x7FFFU) << 13;
  // The product moves the exponent's bias from 15 to 127, and is right for subnormal halves too.
  const float value = (half & 0x7C00U) == 0x7C00U ? std::bit_cast<float>(magnitude | 0x7F800000U)
                                                  : std::bit_cast<float>(magnitude) * 0x1p112F;
  return (half & 0x8000U) != 0 ? -value : value;
}

using Byte = std::uint8_t;

inline float Half(const Byte* at) { return HalfToFloat(Load<std::uint16_t>(at)); }

template <int Values, int Group>
struct Unpacked {
  static constexpr int kValues = Values;
  static constexpr int kGroup = Group;
  std::array<std::int8_t, Values> quants;
  std::array<float, Values / Group> scales;
  std::array<float, Values / Group> offsets{};
};

// Sixteen bytes hold 32 codes: the low nibbles are the first half. `quant(code, index)` gives each one's integer.
inline void UnpackNibbles(const Byte* bytes, std::array<std::int8_t, 32>& quants, auto quant) {
  for (int i = 0; i < 16; ++i) {
    quants[i] = static_cast<std::int8_t>(quant(bytes[i] & 15, i));
    quants[i + 16] = static_cast<std::int8_t>(quant(bytes[i] >> 4, i + 16));
  }
}

inline int FifthBit(const Byte* bits, int index) { return (bits[index / 8] >> (index % 8) & 1) << 4; }

// half scale, 16 bytes of nibbles
struct Q4_0 : Unpacked<32, 32> {
  explicit Q4_0(const Byte* at) {
    scales[0] = Half(at);
    UnpackNibbles(at + 2, quants, [](int code, int) { return code - 8; });
  }
};

// half scale, 32 fifth bits, 16 bytes of nibbles
struct Q5_0 : Unpacked<32, 32> {
  explicit Q5_0(const Byte* at) {
    scales[0] = Half(at);
    UnpackNibbles(at + 6, quants, [at](int code, int i) { return (code | FifthBit(at + 2, i)) - 16; });
  }
};

// half scale, half minimum, 32 fifth bits, 16 bytes of nibbles
struct Q5_1 : Unpacked<32, 32> {
  explicit Q5_1(const Byte* at) {
    scales[0] = Half(at);
    offsets[0] = -Half(at + 2);
    UnpackNibbles(at + 8, quants, [at](int code, int i) { return code | FifthBit(at + 4, i); });
  }
};

// half scale, 32 signed bytes
struct Q8_0 : Unpacked<32, 32> {
  explicit Q8_0(const Byte* at) {
    scales[0] = Half(at);
    std::memcpy(quants.data(), at + 2, quants.size());
  }
};

// half scale, 16 bytes of nibbles that index a table
struct IQ4_NL : Unpacked<32, 32> {
  static constexpr std::int8_t kLevels[16] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
  explicit IQ4_NL(const Byte* at) {
    scales[0] = Half(at);
    UnpackNibbles(at + 2, quants, [](int code, int) { return kLevels[code]; });
  }
};

// exponent byte, 16 bytes of E2M1 floats. The levels are doubled to make them whole, so the scale is halved.
struct MXFP4 : Unpacked<32, 32> {
  static constexpr std::int8_t kLevels[16] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
  static float Scale(std::uint32_t exponent) {  // 2^(exponent - 128), which is subnormal for 0 and 1.
    return std::bit_cast<float>(exponent < 2 ? 0x00200000U << exponent : (exponent - 1) << 23);
  }
  explicit MXFP4(const Byte* at) {
    scales[0] = Scale(at[0]);
    UnpackNibbles(at + 1, quants, [](int code, int) { return kLevels[code]; });
  }
};

// The eight 6-bit scales and minimums of a Q4_K or Q5_K block, one to a byte. In its 12 bytes the first four of each
// are whole; the last four have their low nibbles in bytes 8 to 11 and their top bits above the first four.
struct SixBitPairs {
  explicit SixBitPairs(const Byte* at) {
    const auto low = Load<std::uint32_t>(at + 8);
    const auto join = [](std::uint32_t whole, std::uint32_t nibbles) {
      return (whole & 0x3F3F3F3FU) | std::uint64_t{(nibbles & 0x0F0F0F0FU) | (whole >> 2 & 0x30303030U)} << 32;
    };
    scales = join(Load<std::uint32_t>(at), low);
    minimums = join(Load<std::uint32_t>(at + 4), low >> 4);
  }
  std::uint64_t scales;
  std::uint64_t minimums;
};

// half scale, half scale of minimums, 12 bytes of pairs, for Q5_K 32 bytes of fifth bits, 128 bytes of nibbles
template <bool kFiveBits>
struct WithMinimums : Unpacked<256, 32> {
  static constexpr int kNibblesAt = kFiveBits ? 48 : 16;
  explicit WithMinimums(const Byte* __restrict at) {
    const SixBitPairs pairs(at + 4);
    for (int group = 0; group < 8; ++group) {
      scales[group] = Half(at) * static_cast<float>(pairs.scales >> 8 * group & 63);
      offsets[group] = Half(at + 2) * static_cast<float>(pairs.minimums >> 8 * group & 63);
      for (int i = 0; i < 32; ++i) {
        const int nibble = at[kNibblesAt + group / 2 * 32 + i] >> group % 2 * 4 & 15;
        quants[group * 32 + i] = static_cast<std::int8_t>(kFiveBits ? nibble | (at[16 + i] >> group & 1) << 4 : nibble);
      }
    }
  }
};
using Q4_K = WithMinimums<false>;
using Q5_K = WithMinimums<true>;

// 128 bytes of nibbles, 64 bytes of top bit pairs, 16 signed scales, half scale
struct Q6_K : Unpacked<256, 16> {
  explicit Q6_K(const Byte* __restrict at) {
    for (int group = 0; group < 16; ++group) scales[group] = Half(at + 208) * Load<std::int8_t>(at + 192 + group);
    for (int run = 0; run < 8; ++run) {
      const Byte* nibbles = at + run / 4 * 64 + run % 2 * 32;
      const Byte* pairs = at + 128 + run / 4 * 32;
      for (int i = 0; i < 32; ++i) {
        const int code = (nibbles[i] >> (run & 2) * 2 & 15) | (pairs[i] >> run % 4 * 2 & 3) << 4;
        quants[run * 32 + i] = static_cast<std::int8_t>(code - 32);
      }
    }
  }
};

// Calls `visit.template operator()<Layout>()` with the layout of `type`. False when the type has none.
bool VisitLayout(Type type, auto visit) {
  const auto with = [&]<class Layout>(std::type_identity<Layout>) {
    visit.template operator()<Layout>();
    return true;
  };
  switch (type) {
    case Type::kQ4_0:
      return with(std::type_identity<Q4_0>());
    case Type::kQ5_0:
      return with(std::type_identity<Q5_0>());
    case Type::kQ5_1:
      return with(std::type_identity<Q5_1>());
    case Type::kQ8_0:
      return with(std::type_identity<Q8_0>());
    case Type::kIQ4_NL:
      return with(std::type_identity<IQ4_NL>());
    case Type::kMXFP4:
      return with(std::type_identity<MXFP4>());
    case Type::kQ4_K:
      return with(std::type_identity<Q4_K>());
    case Type::kQ5_K:
      return with(std::type_identity<Q5_K>());
    case Type::kQ6_K:
      return with(std::type_identity<Q6_K>());
    default:
      return false;
  }
}

}  // namespace engine::block
