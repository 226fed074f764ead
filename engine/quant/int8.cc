#include "engine/quant/int8.h"

#include <algorithm>
#include <cmath>

#include "engine/checked.h"
#include "engine/quant/avx2.h"
#include "engine/quant/block.h"

namespace engine {
namespace {

template <class Block>
std::vector<Block> Quantize(std::span<const float> row) {
  std::vector<Block> blocks(DivideUp(row.size(), Block::kValues));
  for (Block& block : blocks) {
    const std::span<const float> values = row.first(std::min<std::size_t>(Block::kValues, row.size()));
    row = row.subspan(values.size());
    float largest = 0;
    for (const float value : values) largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : INFINITY;
    block.scale = std::isfinite(largest) ? largest / 127 : NAN;
    if (!std::isnormal(block.scale)) continue;
    for (std::size_t i = 0; i < values.size(); ++i) {
      block.quants[i] = static_cast<std::int8_t>(std::lrint(values[i] / block.scale));
      block.sums[i / Block::kRun] += block.quants[i];
    }
  }
  return blocks;
}

template <class Layout, class Block>
float DotBlocks(const block::Byte* at, std::size_t block_bytes, const std::vector<Block>& blocks) {
  float total = 0;
  for (const Block& x : blocks) {
    const Layout weights(at);
    at += block_bytes;
    for (int group = 0; group < Layout::kValues / Layout::kGroup; ++group) {
      int dot = 0;
      int sum = 0;
      for (int i = group * Layout::kGroup; i < (group + 1) * Layout::kGroup; ++i) {
        dot += weights.quants[i] * x.quants[i];
        sum += x.quants[i];
      }
      total += x.scale * (weights.scales[group] * dot - weights.offsets[group] * sum);
    }
  }
  return total;
}

// F32, F16 and BF16 weights have no integers to multiply.
float DotFloats(Type type, const char* row, const Int8Row& x, std::vector<float>& decoded) {
  decoded.resize(x.narrow.size() * Q8Block32::kValues);
  DecodeRow(type, row, std::span(decoded).first(x.values));
  float total = 0;
  const float* weight = decoded.data();
  for (const Q8Block32& block : x.narrow) {
    float dot = 0;
    for (const std::int8_t quant : block.quants) dot += *weight++ * quant;
    total += block.scale * dot;
  }
  return total;
}

}  // namespace

const char* FormName(Form form) { return form == Form::kQ8Act ? "Q8Act" : "Q8Blocks32"; }

Form FormOf(Type weights) {
  return Traits(weights).block_values == Q8ActBlock::kValues ? Form::kQ8Act : Form::kQ8Blocks32;
}

std::uint64_t FormBytes(Form form, std::uint64_t values) {
  if (form == Form::kQ8Act) return Product({DivideUp(values, Q8ActBlock::kValues), sizeof(Q8ActBlock)});
  return Product({DivideUp(values, Q8Block32::kValues), sizeof(Q8Block32)});
}

Int8Row::Int8Row(Form row_form, std::span<const float> row) : form(row_form), values(row.size()) {
  if (form == Form::kQ8Act) {
    wide = Quantize<Q8ActBlock>(row);
  } else {
    narrow = Quantize<Q8Block32>(row);
  }
}

void MultiplyInt8(Kernels kernels, Type type, const char* rows, const Int8Row& x, std::span<float> out) {
  if (x.form != FormOf(type)) {
    Refuse(Fault::kWrongShape, "{} weights need a {} activation, not {}", TypeName(type), FormName(FormOf(type)),
           FormName(x.form));
  }
  const std::uint64_t row_bytes = RowBytes(type, x.values);
  if (kernels == Kernels::kAvx2 && avx2::Multiply(type, rows, x, out)) return;
  const std::size_t block_bytes = Traits(type).block_bytes;
  std::vector<float> decoded;
  for (float& product : out) {
    const auto* at = reinterpret_cast<const block::Byte*>(rows);
    const bool quantized = block::VisitLayout(type, [&]<class Layout>() {
      if constexpr (Layout::kValues == Q8ActBlock::kValues) {
        product = DotBlocks<Layout>(at, block_bytes, x.wide);
      } else {
        product = DotBlocks<Layout>(at, block_bytes, x.narrow);
      }
    });
    if (!quantized) product = DotFloats(type, rows, x, decoded);
    rows += row_bytes;
  }
}

}  // namespace engine
