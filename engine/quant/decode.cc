#include "engine/quant/decode.h"

#include "engine/error.h"
#include "engine/quant/avx2.h"
#include "engine/quant/block.h"

namespace engine {
namespace {

template <class Layout>
void DecodeBlocks(const block::Byte* at, std::size_t block_bytes, std::span<float> out) {
  for (std::size_t start = 0; start < out.size(); start += Layout::kValues, at += block_bytes) {
    const Layout unpacked(at);
    for (int group = 0; group < Layout::kValues / Layout::kGroup; ++group) {
      for (int i = group * Layout::kGroup; i < (group + 1) * Layout::kGroup; ++i) {
        out[start + i] = unpacked.scales[group] * unpacked.quants[i] - unpacked.offsets[group];
      }
    }
  }
}

}  // namespace

Kernels BestKernels() { return avx2::Available() ? Kernels::kAvx2 : Kernels::kPortable; }

void RequireDecodable(Type type) { DecodeRow(type, nullptr, {}); }

void DecodeRow(Type type, const char* row, std::span<float> out, Kernels kernels) {
  RowBytes(type, out.size());  // Refuses a part of a block.
  if (kernels == Kernels::kAvx2 && avx2::Decode(type, row, out)) return;
  if (type == Type::kF32) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = Load<float>(row + 4 * i);
  } else if (type == Type::kF16) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = block::HalfToFloat(Load<std::uint16_t>(row + 2 * i));
  } else if (type == Type::kBF16) {
    for (std::size_t i = 0; i < out.size(); ++i) {
      out[i] = std::bit_cast<float>(std::uint32_t{Load<std::uint16_t>(row + 2 * i)} << 16);
    }
  } else if (!block::VisitLayout(type, [&]<class Layout>() {
               DecodeBlocks<Layout>(reinterpret_cast<const block::Byte*>(row), Traits(type).block_bytes, out);
             })) {
    Refuse(Fault::kUnsupported, "type {} cannot be decoded", TypeName(type));
  }
}

}  // namespace engine
