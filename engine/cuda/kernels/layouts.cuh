// How a lane reads one piece of a row of weights, for each type. engine/quant/block.h describes the blocks.
#pragma once

#include <cuda_fp16.h>

#include "engine/cuda/kernels/common.cuh"
#include "engine/quant/block.h"

namespace engine::cuda {

inline constexpr std::uint32_t kNibbles = 0x0F0F0F0F;

struct Words {
  std::uint32_t at[4];
};

__device__ inline Words LoadAligned(const char* at) {
  const uint4 words = *reinterpret_cast<const uint4*>(at);
  return {{words.x, words.y, words.z, words.w}};
}

// Runs of sixteen bytes from any address, and from those a multiple of 4 further on, read as aligned words.
class Unaligned {
 public:
  // Unless more of the row has `followed` each run, no word is touched that holds none of its bytes.
  __device__ explicit Unaligned(const char* at, bool followed = false) : Unaligned(at, at, followed) {}

  // `alike` lies a multiple of 4 bytes from `at`. If it is the same in every round of a loop, so is the skew.
  __device__ Unaligned(const char* at, const char* alike, bool followed)
      : skew_(static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(alike)) % 4),
        start_(at - skew_),
        more_(followed || skew_ != 0) {}

  // Each byte is shifted down by `shift` bits, up to 8, and gains bits of the next at its top.
  __device__ Words Load(unsigned offset, unsigned shift = 0) const {
    const auto* from = reinterpret_cast<const std::uint32_t*>(start_ + offset);
    const std::uint32_t all[5] = {from[0], from[1], from[2], from[3], more_ ? from[4] : 0};
    Words words;
#pragma unroll
    for (int i = 0; i < 4; ++i) words.at[i] = __funnelshift_rc(all[i], all[i + 1], 8 * skew_ + shift);
    return words;
  }

 private:
  unsigned skew_;
  const char* start_;
  bool more_;
};

template <class T>
__device__ T LoadOne(const char* at) {
  return *reinterpret_cast<const T*>(at);
}

__device__ inline float HalfOf(std::uint32_t bits) {
  return __half2float(__ushort_as_half(static_cast<std::uint16_t>(bits)));
}
__device__ inline float HalfAt(const char* at) { return HalfOf(LoadOne<std::uint16_t>(at)); }

// 32 quantized weights in two runs of 16: value = scale * factors[run] * quant - offset * Minimum(run).
// A layout is built from a row and a piece's number; its `Column(piece, value)` is where each of the 32 belongs.
struct Piece {
  static constexpr unsigned kValues = 32;
  std::uint32_t quants[2][4];  // Signed bytes.
  int factors[2] = {1, 1};
  std::uint32_t minimums = 0;  // In the two low bytes, signed.
  float scale = 0;
  float offset = 0;

  __device__ void SetNibbles(const Words& bytes) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      quants[0][i] = bytes.at[i] & kNibbles;
      quants[1][i] = bytes.at[i] >> 4 & kNibbles;
    }
  }

  __device__ float Quant(int run, int index) const {
    return static_cast<std::int8_t>(quants[run][index / 4] >> index % 4 * 8);
  }

  __device__ float Minimum(int run) const { return static_cast<std::int8_t>(minimums >> 8 * run); }
};

// A piece is a whole block.
struct Narrow : Piece {
  static constexpr unsigned kFormBlock = 32;
  __device__ static constexpr unsigned Column(unsigned piece, unsigned value) { return piece * 32 + value; }

  __device__ void AddFifthBits(const char* at) {
    const std::uint32_t bits = LoadOne<std::uint16_t>(at) | std::uint32_t{LoadOne<std::uint16_t>(at + 2)} << 16;
#pragma unroll
    for (int i = 0; i < 8; ++i) quants[i / 4][i % 4] |= ((bits >> 4 * i & 15) * 0x00204081 & 0x01010101) << 4;
  }

  __device__ void Centre(std::uint32_t middle) {
    offset = scale;
    minimums = middle * 0x0101;
  }
};

struct Q4_0 : Narrow {
  __device__ Q4_0(const char* row, unsigned piece, unsigned) {
    const char* at = row + piece * 18;
    SetNibbles(Unaligned(at + 2).Load(0));
    scale = HalfAt(at);
    Centre(8);
  }
};

struct Q5_0 : Narrow {
  __device__ Q5_0(const char* row, unsigned piece, unsigned) {
    const char* at = row + piece * 22;
    SetNibbles(Unaligned(at + 6).Load(0));
    AddFifthBits(at + 2);
    scale = HalfAt(at);
    Centre(16);
  }
};

struct Q5_1 : Narrow {
  __device__ Q5_1(const char* row, unsigned piece, unsigned) {
    const char* at = row + piece * 24;
    SetNibbles(Unaligned(at + 8).Load(0));
    AddFifthBits(at + 4);
    scale = HalfAt(at);
    offset = HalfAt(at + 2);
    minimums = 0xFFFF;  // -1 for both runs.
  }
};

struct Q8_0 : Narrow {
  __device__ Q8_0(const char* row, unsigned piece, unsigned) {
    const char* at = row + piece * 34;
#pragma unroll
    for (int run = 0; run < 2; ++run) {
      const Words bytes = Unaligned(at + 2).Load(run * 16);
#pragma unroll
      for (int i = 0; i < 4; ++i) quants[run][i] = bytes.at[i];
    }
    scale = HalfAt(at);
  }
};

// The sizes of four of a block's sixteen levels, a byte each.
template <class Block, int kFirst>
inline constexpr std::uint32_t kFourSizes = [] {
  std::uint32_t sizes = 0;
  for (int i = 0; i < 4; ++i) {
    const int level = Block::kLevels[kFirst + i];
    sizes |= static_cast<std::uint32_t>(level < 0 ? -level : level) << 8 * i;
  }
  return sizes;
}();

// A block whose nibbles are codes for sixteen levels: eight of one sign, and then eight of the other. A level is
// `quants` less `minus`, one of which is 0. The values keep the order of the nibbles, so neither needs to be merged or
// sorted.
struct Coded : Piece {
  static constexpr unsigned kFormBlock = 32;
  __device__ static constexpr unsigned Column(unsigned piece, unsigned value) {
    return piece * 32 + value / 2 + value % 2 * 16;
  }

  std::uint32_t minus[2][4];

  __device__ float Quant(int run, int index) const {
    constexpr std::uint32_t kTopBits = 0x80808080;  // So that no byte borrows from the next.
    const std::uint32_t levels = (quants[run][index / 4] + kTopBits - minus[run][index / 4]) ^ kTopBits;
    return static_cast<std::int8_t>(levels >> index % 4 * 8);
  }
};

template <class Block>
struct Tabled : Coded {
  // For each of the four low nibbles, the size of level kFirst + nibble, or 0 if the nibble is over 7. There `prmt`
  // repeats the top bit of a size, which is clear. __byte_perm would ignore that bit of the nibble.
  template <int kFirst>
  __device__ static std::uint32_t Sizes(std::uint32_t codes) {
    // threadIdx.z is 0. It keeps the table in a register, where ptxas would load a constant again for every use.
    const std::uint32_t low = kFourSizes<Block, kFirst> | threadIdx.z, high = kFourSizes<Block, kFirst + 4>;
    std::uint32_t sizes = 0;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(sizes) : "r"(low), "r"(high), "r"(codes));
    return sizes;
  }

  __device__ explicit Tabled(const Words& bytes) {
    constexpr bool kPositiveFirst = Block::kLevels[1] > 0;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const std::uint32_t codes = bytes.at[i / 2], half = i % 2 * 16;
      std::uint32_t flipped = codes ^ 0x88888888;
      asm("" : "+r"(flipped));  // Or each half is flipped apart.
      (kPositiveFirst ? quants : minus)[i / 4][i % 4] = Sizes<0>(codes >> half);
      (kPositiveFirst ? minus : quants)[i / 4][i % 4] = Sizes<8>(flipped >> half);
    }
  }
};

struct IQ4_NL : Tabled<block::IQ4_NL> {
  __device__ IQ4_NL(const char* row, unsigned piece, unsigned) : Tabled(Unaligned(row + piece * 18 + 2).Load(0)) {
    scale = HalfAt(row + piece * 18);
  }
};

struct MXFP4 : Tabled<block::MXFP4> {
  __device__ MXFP4(const char* row, unsigned piece, unsigned)
      : Tabled(Unaligned(row + piece * 17, row + piece % 4 * 17, true).Load(0, 8)) {
    const int exponent = LoadOne<std::uint8_t>(row + piece * 17);
    scale = __int_as_float(max((exponent - 1) * (1 << 23), (exponent + 1) << 21));  // The second, for two subnormals.
  }
};

// Q4_K and Q5_K. A piece is 16 bytes of nibbles: half of each of two neighbouring groups.
template <bool kFiveBits>
struct WithMinimums : Piece {
  static constexpr unsigned kFormBlock = 256;
  __device__ static constexpr unsigned Column(unsigned piece, unsigned value) {
    return piece / 2 * 64 + value / 16 * 32 + piece % 2 * 16 + value % 16;
  }

  __device__ WithMinimums(const char* row, unsigned piece, unsigned) {
    const char* at = row + piece / 8 * (kFiveBits ? 176 : 144);
    const unsigned pair = piece / 2 % 4;
    const Words head = LoadAligned(at);
    SetNibbles(LoadAligned(at + (kFiveBits ? 48 : 16) + piece % 8 * 16));
    if constexpr (kFiveBits) {
      const Words bits = LoadAligned(at + 16 + piece % 2 * 16);
#pragma unroll
      for (int i = 0; i < 8; ++i) quants[i / 4][i % 4] |= (bits.at[i % 4] >> (2 * pair + i / 4) & 0x01010101) << 4;
    }
    scale = HalfOf(head.at[0]);
    offset = HalfOf(head.at[0] >> 16);
    // Two factors and then two minimums, a byte each.
    const std::uint32_t whole = __byte_perm(head.at[1], head.at[2], pair % 2 == 0 ? 0x5410 : 0x7632);
    const std::uint32_t nibbles = __byte_perm(head.at[3], head.at[3] >> 4, pair % 2 == 0 ? 0x5410 : 0x7632);
    const std::uint32_t four = pair < 2 ? whole & 0x3F3F3F3F : (nibbles & kNibbles) | (whole >> 2 & 0x30303030);
#pragma unroll
    for (int run = 0; run < 2; ++run) factors[run] = static_cast<int>(four >> 8 * run & 255);
    minimums = four >> 16;
  }
};

// A piece is 16 bytes of nibbles: two groups that lie 64 columns apart.
struct Q6_K : Piece {
  static constexpr unsigned kFormBlock = 256;
  __device__ static constexpr unsigned Column(unsigned piece, unsigned value) {
    return piece / 4 * 128 + value / 16 * 64 + piece % 4 * 16 + value % 16;
  }

  __device__ Q6_K(const char* row, unsigned piece, unsigned) {
    const char* at = row + piece / 8 * 210;
    const Unaligned block(at, true);
    SetNibbles(block.Load(piece % 8 * 16));
    const Words pairs = block.Load(128 + piece / 4 % 2 * 32 + piece % 2 * 16, piece & 2);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      quants[0][i] |= pairs.at[i] << 4 & 0x30303030;
      quants[1][i] |= pairs.at[i] & 0x30303030;
    }
    scale = HalfAt(at + 208);
    offset = 32 * scale;
#pragma unroll
    for (int run = 0; run < 2; ++run)
      factors[run] = LoadOne<std::int8_t>(at + Column(piece % 8, 0) / 16 + (192 + 4 * run));
    minimums = __byte_perm(factors[0], factors[1], 0x40);
  }
};

// Eight floats. Those past the end of the row are 0.
struct Eight {
  static constexpr unsigned kValues = 8;
  static constexpr unsigned kFormBlock = 32;
  float values[8];
};

template <Type kType>
struct Plain : Eight {
  static constexpr unsigned kBytes = kType == Type::kF32 ? 4 : 2;

  __device__ static float Value(std::uint32_t bits) {
    return kType == Type::kF16 ? HalfOf(bits) : __uint_as_float(kType == Type::kBF16 ? bits << 16 : bits);
  }

  __device__ Plain(const char* row, unsigned piece, unsigned columns) {
    const char* at = row + piece * kValues * kBytes;
    if ((piece + 1) * kValues <= columns) {
      const Words first = Unaligned(at).Load(0), second = kBytes == 4 ? Unaligned(at).Load(16) : first;
#pragma unroll
      for (int i = 0; i < 8; ++i)
        values[i] = Value(kBytes == 4 ? (i < 4 ? first : second).at[i % 4] : first.at[i / 2] >> i % 2 * 16);
      return;
    }
    using Bits = std::conditional_t<kBytes == 4, std::uint32_t, std::uint16_t>;
#pragma unroll
    for (unsigned i = 0; i < kValues; ++i)
      values[i] = piece * kValues + i < columns ? Value(LoadOne<Bits>(at + i * kBytes)) : 0;
  }
};

template <class Layout>
inline constexpr bool kPlain = std::is_base_of_v<Eight, Layout>;

// The floats that meet consecutive values of a quantized piece. `first` meets value 0, 8, 16 or 24, in an aligned row.
template <class Layout, unsigned kCount>
__device__ void LoadColumns(const float* first, float (&values)[kCount]) {
  // Each four are loaded once, or the compiler splits the loads into single floats, which halves the dense kernels'
  // speed.
  float4 fours[Layout::Column(0, kCount - 1) / 4 + 1];
#pragma unroll
  for (unsigned i = 0; i < kCount; ++i) {
    const unsigned column = Layout::Column(0, i);
    if (column % 4 == 0) fours[column / 4] = reinterpret_cast<const float4*>(first)[column / 4];
    const float4 four = fours[column / 4];
    const float each[] = {four.x, four.y, four.z, four.w};
    values[i] = each[column % 4];
  }
}

// Returns `visit(Of<Layout>())` for the layout of `type`.
template <class T>
struct Of {
  using Layout = T;
};

template <class Visit>
cudaError_t VisitLayout(Type type, const Visit& visit) {
  switch (type) {
    case Type::kF32:
      return visit(Of<Plain<Type::kF32>>());
    case Type::kF16:
      return visit(Of<Plain<Type::kF16>>());
    case Type::kBF16:
      return visit(Of<Plain<Type::kBF16>>());
    case Type::kQ4_0:
      return visit(Of<Q4_0>());
    case Type::kQ5_0:
      return visit(Of<Q5_0>());
    case Type::kQ5_1:
      return visit(Of<Q5_1>());
    case Type::kQ8_0:
      return visit(Of<Q8_0>());
    case Type::kIQ4_NL:
      return visit(Of<IQ4_NL>());
    case Type::kMXFP4:
      return visit(Of<MXFP4>());
    case Type::kQ4_K:
      return visit(Of<WithMinimums<false>>());
    case Type::kQ5_K:
      return visit(Of<WithMinimums<true>>());
    case Type::kQ6_K:
      return visit(Of<Q6_K>());
  }
  return cudaErrorInvalidValue;
}

}  // namespace engine::cuda
