#include "engine/quant/avx2.h"

#if defined(__x86_64__)
#include <immintrin.h>

#include "engine/quant/block.h"

// Marking functions, not the whole unit, keeps AVX2 out of inline functions that the linker shares with other units.
// Every processor with AVX2 has F16C.
#define ASSAY_AVX2 __attribute__((target("avx2,fma,f16c")))

namespace engine::avx2 {
namespace {

using block::Byte;

ASSAY_AVX2 __m256i Load32(const void* at) { return _mm256_loadu_si256(static_cast<const __m256i*>(at)); }
ASSAY_AVX2 __m128i Load16(const void* at) { return _mm_loadu_si128(static_cast<const __m128i*>(at)); }
ASSAY_AVX2 float Half(const Byte* at) { return _cvtsh_ss(Load<std::uint16_t>(at)); }

// (byte >> shift) & mask, for each of 32 bytes.
ASSAY_AVX2 __m256i Bits(__m256i bytes, int shift, char mask) {
  return _mm256_and_si256(_mm256_srli_epi16(bytes, shift), _mm256_set1_epi8(mask));
}

ASSAY_AVX2 __m256i Nibbles(const Byte* at) {
  const __m128i bytes = Load16(at);
  return Bits(_mm256_set_m128i(_mm_srli_epi16(bytes, 4), bytes), 0, 15);
}

ASSAY_AVX2 __m256i Levels(const std::int8_t* table, __m256i codes) {
  return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(Load16(table)), codes);
}

// 16 in each byte whose bit is set among the 32 at `at`.
ASSAY_AVX2 __m256i FifthBits(const Byte* at) {
  constexpr std::int64_t kEach = 0x0101010101010101;
  const __m256i spread = _mm256_shuffle_epi8(_mm256_set1_epi32(Load<std::int32_t>(at)),
                                             _mm256_setr_epi64x(0, kEach, 2 * kEach, 3 * kEach));
  const __m256i own = _mm256_set1_epi64x(static_cast<std::int64_t>(0x8040201008040201U));
  return Bits(_mm256_cmpeq_epi8(_mm256_and_si256(spread, own), own), 0, 16);
}

// The signed quants and the scale of a block of 32. Only Q5_1 has a minimum.
struct Narrow {
  __m256i quants;
  float scale;
  float minimum = 0;
};

template <class Layout>
ASSAY_AVX2 Narrow LoadNarrow(const Byte* at) {
  if constexpr (std::is_same_v<Layout, block::Q4_0>) {
    return {_mm256_sub_epi8(Nibbles(at + 2), _mm256_set1_epi8(8)), Half(at)};
  } else if constexpr (std::is_same_v<Layout, block::Q5_0>) {
    return {_mm256_sub_epi8(_mm256_or_si256(Nibbles(at + 6), FifthBits(at + 2)), _mm256_set1_epi8(16)), Half(at)};
  } else if constexpr (std::is_same_v<Layout, block::Q5_1>) {
    return {_mm256_or_si256(Nibbles(at + 8), FifthBits(at + 4)), Half(at), Half(at + 2)};
  } else if constexpr (std::is_same_v<Layout, block::Q8_0>) {
    return {Load32(at + 2), Half(at)};
  } else if constexpr (std::is_same_v<Layout, block::IQ4_NL>) {
    return {Levels(Layout::kLevels, Nibbles(at + 2)), Half(at)};
  } else {
    return {Levels(Layout::kLevels, Nibbles(at + 1)), Layout::Scale(at[0])};
  }
}

// Run number `run` of a block of 256: 32 unsigned codes.
template <class Layout>
ASSAY_AVX2 __m256i Codes(const Byte* at, int run) {
  if constexpr (std::is_same_v<Layout, block::Q6_K>) {
    const __m256i low = Bits(Load32(at + run / 4 * 64 + run % 2 * 32), (run & 2) * 2, 15);
    return _mm256_or_si256(low, _mm256_slli_epi16(Bits(Load32(at + 128 + run / 4 * 32), run % 4 * 2, 3), 4));
  } else {
    const __m256i low = Bits(Load32(at + Layout::kNibblesAt + run / 2 * 32), run % 2 * 4, 15);
    if constexpr (std::is_same_v<Layout, block::Q4_K>) return low;
    return _mm256_or_si256(low, _mm256_slli_epi16(Bits(Load32(at + 16), run, 1), 4));
  }
}

ASSAY_AVX2 float SumOfLanes(__m256 total) {
  __m128 lanes = _mm_add_ps(_mm256_castps256_ps128(total), _mm256_extractf128_ps(total, 1));
  lanes = _mm_add_ps(lanes, _mm_movehl_ps(lanes, lanes));
  return _mm_cvtss_f32(_mm_add_ss(lanes, _mm_movehdup_ps(lanes)));
}

ASSAY_AVX2 __m256 AddScaled(__m256 total, float scale, __m256i integers) {
  return _mm256_fmadd_ps(_mm256_set1_ps(scale), _mm256_cvtepi32_ps(integers), total);
}

// Adds a block's product to the eight lanes of `total`, or for a part that is one number, to `rest`.
template <class Layout>
ASSAY_AVX2 void AddBlock(const Byte* at, const Q8Block32& x, __m256& total, float& rest) {
  const Narrow weights = LoadNarrow<Layout>(at);
  // The instruction wants one side unsigned, so the weights' signs move to x, which is never -128.
  const __m256i pairs =
      _mm256_maddubs_epi16(_mm256_abs_epi8(weights.quants), _mm256_sign_epi8(Load32(x.quants.data()), weights.quants));
  total = AddScaled(total, weights.scale * x.scale, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
  if constexpr (std::is_same_v<Layout, block::Q5_1>) rest += weights.minimum * x.scale * x.sums[0];
}

// Unsigned `codes` times run number `run` of x, weighted by 16-bit `scales`.
ASSAY_AVX2 __m256i AddRun(__m256i dot, __m256i codes, const Q8ActBlock& x, int run, __m256i scales) {
  return _mm256_add_epi32(dot, _mm256_madd_epi16(_mm256_maddubs_epi16(codes, Load32(&x.quants[run * 32])), scales));
}

// Picks 16-bit element `low` of the low half of `words` for that half, and `high` for the other.
ASSAY_AVX2 __m256i Spread(__m256i words, int low, int high) {
  const auto both_bytes = [](int word) { return static_cast<short>(0x0100 + 0x0202 * word); };
  return _mm256_shuffle_epi8(words,
                             _mm256_set_m128i(_mm_set1_epi16(both_bytes(high)), _mm_set1_epi16(both_bytes(low))));
}

ASSAY_AVX2 void AddQ6K(const Byte* at, const Q8ActBlock& x, __m256& total) {
  const __m256i scales = _mm256_cvtepi8_epi16(Load16(at + 192));
  // Each code is its quant plus 32.
  __m256i dot =
      _mm256_sub_epi32(_mm256_setzero_si256(), _mm256_slli_epi32(_mm256_madd_epi16(scales, Load32(x.sums.data())), 5));
  const __m256i halves[2] = {_mm256_permute2x128_si256(scales, scales, 0x00),
                             _mm256_permute2x128_si256(scales, scales, 0x11)};
#pragma GCC unroll 8
  for (int run = 0; run < 8; ++run) {
    dot = AddRun(dot, Codes<block::Q6_K>(at, run), x, run, Spread(halves[run / 4], run % 4 * 2, run % 4 * 2 + 1));
  }
  total = AddScaled(total, Half(at + 208) * x.scale, dot);
}

template <class Layout>
ASSAY_AVX2 void AddBlock(const Byte* at, const Q8ActBlock& x, __m256& total, float& /*rest*/) {
  if constexpr (std::is_same_v<Layout, block::Q6_K>) {
    AddQ6K(at, x, total);
  } else {
    const block::SixBitPairs pairs(at + 4);
    const __m256i scales = _mm256_cvtepu8_epi16(_mm_set1_epi64x(static_cast<std::int64_t>(pairs.scales)));
    __m256i dot = _mm256_setzero_si256();
#pragma GCC unroll 8
    for (int run = 0; run < 8; ++run) dot = AddRun(dot, Codes<Layout>(at, run), x, run, Spread(scales, run, run));
    // A minimum covers two of x's sums.
    const __m128i minimums = _mm_cvtsi64_si128(static_cast<std::int64_t>(pairs.minimums));
    const __m256i offsets =
        _mm256_madd_epi16(_mm256_cvtepu8_epi16(_mm_unpacklo_epi8(minimums, minimums)), Load32(x.sums.data()));
    total = AddScaled(AddScaled(total, Half(at) * x.scale, dot), -Half(at + 2) * x.scale, offsets);
  }
}

template <class Layout, class Block>
ASSAY_AVX2 __attribute__((flatten)) void MultiplyRows(const Byte* at, std::size_t block_bytes,
                                                      const std::vector<Block>& blocks, std::span<float> out) {
  for (float& product : out) {
    __m256 total = _mm256_setzero_ps();
    float rest = 0;
    for (const Block& x : blocks) {
      AddBlock<Layout>(at, x, total, rest);
      at += block_bytes;
    }
    product = SumOfLanes(total) + rest;
  }
}

// Writes scale * quant - offset for 32 signed quants. The second sixteen have a scale of their own.
ASSAY_AVX2 void Store32(__m256i quants, float first_scale, float second_scale, float offset, float* out) {
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) {
    const __m128i half = i < 2 ? _mm256_castsi256_si128(quants) : _mm256_extracti128_si256(quants, 1);
    const __m256 eight = _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(i % 2 == 0 ? half : _mm_srli_si128(half, 8)));
    // Wherever there is an offset the product is exact, so fusing the two steps changes no bit.
    _mm256_storeu_ps(out + 8 * i, _mm256_fmsub_ps(_mm256_set1_ps(i < 2 ? first_scale : second_scale), eight,
                                                  _mm256_set1_ps(offset)));
  }
}

template <class Layout>
ASSAY_AVX2 __attribute__((flatten)) void DecodeBlocks(const Byte* at, std::size_t block_bytes,
                                                      std::span<float> values) {
  for (float* out = values.data(); out != values.data() + values.size(); out += Layout::kValues, at += block_bytes) {
    if constexpr (Layout::kValues == Q8Block32::kValues) {
      const Narrow weights = LoadNarrow<Layout>(at);
      Store32(weights.quants, weights.scale, weights.scale, std::is_same_v<Layout, block::Q5_1> ? -weights.minimum : 0,
              out);
    } else if constexpr (std::is_same_v<Layout, block::Q6_K>) {
      const float scale = Half(at + 208);
#pragma GCC unroll 8
      for (int run = 0; run < 8; ++run) {
        Store32(_mm256_sub_epi8(Codes<Layout>(at, run), _mm256_set1_epi8(32)),
                scale * Load<std::int8_t>(at + 192 + 2 * run), scale * Load<std::int8_t>(at + 193 + 2 * run), 0,
                out + 32 * run);
      }
    } else {
      const block::SixBitPairs pairs(at + 4);
      const float units[] = {Half(at), Half(at + 2)};
#pragma GCC unroll 8
      for (int run = 0; run < 8; ++run) {
        const float scale = units[0] * static_cast<float>(pairs.scales >> 8 * run & 63);
        Store32(Codes<Layout>(at, run), scale, scale, units[1] * static_cast<float>(pairs.minimums >> 8 * run & 63),
                out + 32 * run);
      }
    }
  }
}

ASSAY_AVX2 void DecodeHalves(const Byte* at, std::span<float> out) {
  std::size_t i = 0;
  for (; i + 8 <= out.size(); i += 8) _mm256_storeu_ps(&out[i], _mm256_cvtph_ps(Load16(at + 2 * i)));
  for (; i < out.size(); ++i) out[i] = Half(at + 2 * i);
}

ASSAY_AVX2 float DotFloats(const float* a, const float* b, std::size_t length) {
  __m256 sums[4] = {};
  std::size_t i = 0;
  for (; i + 32 <= length; i += 32) {
#pragma GCC unroll 4
    for (std::size_t j = 0; j < 4; ++j)
      sums[j] = _mm256_fmadd_ps(_mm256_loadu_ps(a + i + 8 * j), _mm256_loadu_ps(b + i + 8 * j), sums[j]);
  }
  float total = SumOfLanes(_mm256_add_ps(_mm256_add_ps(sums[0], sums[1]), _mm256_add_ps(sums[2], sums[3])));
  for (; i < length; ++i) total += a[i] * b[i];
  return total;
}

}  // namespace

bool Available() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

bool Multiply(Type type, const char* rows, const Int8Row& x, std::span<float> out) {
  const auto* at = reinterpret_cast<const Byte*>(rows);
  return block::VisitLayout(type, [&]<class Layout>() {
    if constexpr (Layout::kValues == Q8ActBlock::kValues) {
      MultiplyRows<Layout>(at, Traits(type).block_bytes, x.wide, out);
    } else {
      MultiplyRows<Layout>(at, Traits(type).block_bytes, x.narrow, out);
    }
  });
}

bool Decode(Type type, const char* row, std::span<float> out) {
  const auto* at = reinterpret_cast<const Byte*>(row);
  if (type == Type::kF16) DecodeHalves(at, out);
  return type == Type::kF16 ||
         block::VisitLayout(type, [&]<class Layout>() { DecodeBlocks<Layout>(at, Traits(type).block_bytes, out); });
}

float Dot(const float* a, const float* b, std::size_t length) { return DotFloats(a, b, length); }

}  // namespace engine::avx2

#else

namespace engine::avx2 {

bool Available() { return false; }
bool Multiply(Type, const char*, const Int8Row&, std::span<float>) { return false; }
bool Decode(Type, const char*, std::span<float>) { return false; }
float Dot(const float*, const float*, std::size_t) { return __builtin_nanf(""); }

}  // namespace engine::avx2

#endif
