// Claim: block sizes and decoded values equal ggml's, and the int8 products equal those of the decoded weights.
#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/gguf/model_file.h"
#include "engine/quant/decode.h"
#include "engine/quant/int8.h"
#include "fixtures/refusal.h"
#include "fixtures/weights.h"
#include "gates/goldens.h"

namespace engine {
namespace {

const gates::Emits<records::ExactCheck> kEmits;

std::vector<float> Decoded(Type type, const char* data, std::size_t values, Kernels kernels = Kernels::kPortable) {
  std::vector<float> floats(values);
  DecodeRow(type, data, floats, kernels);
  return floats;
}

// Tells -0 from 0, and takes every NaN as the same.
std::uint32_t Bits(float value) { return std::bit_cast<std::uint32_t>(std::isnan(value) ? NAN : value); }

std::vector<float> Dequantized(const Int8Row& row) {
  std::vector<float> values;
  const auto add = [&](const auto& blocks) {
    for (const auto& block : blocks) {
      for (const std::int8_t quant : block.quants) values.push_back(block.scale * quant);
    }
  };
  add(row.wide);
  add(row.narrow);
  return values;
}

TEST(QuantDecode, BlockSizesEqualGgmls) {
  const gguf::Metadata golden = gguf::ModelFile(gates::Golden("quant.gguf")).metadata();
  const std::vector<std::string_view> names = *golden.Texts("names");
  ASSERT_EQ(names.size(), 41U);
  gates::Tally tally("block sizes", "ggml");
  for (std::uint32_t id = 0; id < names.size(); ++id) {
    const TypeTraits* traits = FindTraits(Type{id});
    const TypeTraits ours = traits != nullptr ? *traits : TypeTraits{};
    tally.Expect<std::int64_t>(ours.block_values, golden.Integers("block_values")->at(id), std::string(names[id]));
    tally.Expect<std::int64_t>(ours.block_bytes, golden.Integers("block_bytes")->at(id), std::string(names[id]));
    if (traits != nullptr) {
      EXPECT_STRCASEEQ(traits->name, std::string(names[id]).c_str());
    }
  }
}

// These are newer than the build of ggml that the goldens come from. Each block is a half and 16 bytes.
TEST(QuantDecode, TheNewestTypesHaveNamesAndSizes) {
  EXPECT_EQ(TypeName(Type{41}), "Q1_0");
  EXPECT_EQ(RowBytes(Type{41}, 256), 2 * 18U);
  EXPECT_EQ(TypeName(Type{42}), "Q2_0");
  EXPECT_EQ(RowBytes(Type{42}, 256), 4 * 18U);
  EXPECT_REFUSED(kUnsupported, "Q2_0 cannot be decoded", RequireDecodable(Type{42}));
}

TEST(QuantDecode, ValuesEqualGgmlsBitForBit) {
  const gguf::ModelFile golden(gates::Golden("quant.gguf"));
  const gguf::TensorData data(golden);
  for (const Type type : fixtures::kDecodedTypes) {
    const gguf::TensorInfo& blocks = golden.Get(TypeName(type));
    const auto* wanted = reinterpret_cast<const float*>(data.Of(golden.Get(TypeName(type) + ".decoded")));
    for (const Kernels kernels : {Kernels::kPortable, BestKernels()}) {
      // A row of single values may end part of the way through a vector.
      const std::size_t fewer = Traits(type).block_values == 1 ? 1 : 0;
      const std::vector<float> ours = Decoded(type, data.Of(blocks), blocks.shape[0] - fewer, kernels);
      gates::Tally tally(TypeName(type) + (kernels == Kernels::kAvx2 ? " values, AVX2" : " values, portable"), "ggml");
      for (std::size_t i = 0; i < ours.size(); ++i) {
        tally.Expect(Bits(ours[i]), Bits(wanted[i]), "value " + std::to_string(i));
      }
    }
  }
}

TEST(QuantDecode, RefusesWhatItCannotDecode) {
  EXPECT_REFUSED(kUnsupported, "Q2_K cannot be decoded", RequireDecodable(Type{10}));
  EXPECT_REFUSED(kUnsupported, "unknown type 200", RequireDecodable(Type{200}));
  EXPECT_REFUSED(kWrongShape, "not whole Q4_K blocks", Decoded(Type::kQ4_K, nullptr, 32));
}

TEST(Int8, RoundsToTheNearestStepOfItsBlock) {
  std::vector<float> row(300);
  for (std::size_t i = 0; i < row.size(); ++i) row[i] = std::sin(static_cast<float>(i)) * (i < 32 ? 100 : 1);
  for (const Form form : kForms) {
    const std::vector<float> rounded = Dequantized(Int8Row(form, row));
    const std::size_t coarse = form == Form::kQ8Act ? 256 : 32;
    for (std::size_t i = 0; i < row.size(); ++i) ASSERT_NEAR(rounded[i], row[i], (i < coarse ? 100 : 1) / 253.9) << i;
  }
}

TEST(Int8, EveryKernelGivesTheProductOfTheDecodedValues) {
  constexpr std::size_t kColumns = 768;
  std::mt19937_64 random(1);
  for (const Type type : fixtures::kDecodedTypes) {
    std::vector<float> products(9);
    const std::string weights = fixtures::RandomWeights(type, kColumns * products.size(), 0, random);
    const std::vector<float> decoded = Decoded(type, weights.data(), kColumns * products.size());
    const Int8Row x(FormOf(type),
                    Decoded(Type::kF32, fixtures::RandomWeights(Type::kF32, kColumns, 0, random).data(), kColumns));
    const std::vector<float> rounded = Dequantized(x);
    for (const Kernels kernels : {Kernels::kPortable, BestKernels()}) {
      std::ranges::fill(products, NAN);
      MultiplyInt8(kernels, type, weights.data(), x, products);
      for (std::size_t row = 0; row < products.size(); ++row) {
        double wanted = 0;
        double magnitude = 0;
        for (std::size_t i = 0; i < kColumns; ++i) {
          wanted += double{decoded[row * kColumns + i]} * rounded[i];
          magnitude += std::abs(decoded[row * kColumns + i] * rounded[i]);
        }
        // The integer sums are exact, so only a few float roundings remain.
        EXPECT_NEAR(products[row], wanted, magnitude * 0x1p-21)
            << TypeName(type) << ", kernels " << static_cast<int>(kernels);
      }
    }
  }
}

TEST(Int8, ANanInTheInputReachesTheProduct) {
  std::mt19937_64 random(2);
  std::vector<float> row(256, 1);
  row[200] = NAN;
  for (const Type type : fixtures::kDecodedTypes) {
    for (const Kernels kernels : {Kernels::kPortable, BestKernels()}) {
      float product = 0;
      MultiplyInt8(kernels, type, fixtures::RandomWeights(type, 256, 0, random).data(), Int8Row(FormOf(type), row),
                   {&product, 1});
      EXPECT_TRUE(std::isnan(product)) << TypeName(type);
    }
  }
}

TEST(Int8, TheFormFollowsTheWeightsType) {
  for (const Type type : {Type::kQ4_K, Type::kQ5_K, Type::kQ6_K}) EXPECT_EQ(FormOf(type), Form::kQ8Act);
  for (const Type type : {Type::kQ8_0, Type::kQ5_1, Type::kIQ4_NL, Type::kMXFP4})
    EXPECT_EQ(FormOf(type), Form::kQ8Blocks32);
  const Int8Row narrow(Form::kQ8Blocks32, std::vector<float>(256));
  EXPECT_REFUSED(kWrongShape, "need a Q8Act", MultiplyInt8(BestKernels(), Type::kQ4_K, nullptr, narrow, {}));
}

}  // namespace
}  // namespace engine
