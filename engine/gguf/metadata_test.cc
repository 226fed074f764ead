#include "engine/gguf/metadata.h"

#include <gtest/gtest.h>

#include "engine/error.h"

namespace engine::gguf {
namespace {

std::optional<std::int64_t> ReadBack(std::int64_t number, ValueType type) {
  return Metadata{{{"key", Value::Integer(number, type)}}}.Integer("key");
}

TEST(Metadata, AnIntegerKeepsItsValueAtEachEndOfItsType) {
  struct Range {
    ValueType type;
    std::int64_t least, most;
  };
  for (const Range range : {Range{ValueType::kU8, 0, UINT8_MAX},
                            {ValueType::kI8, INT8_MIN, INT8_MAX},
                            {ValueType::kU16, 0, UINT16_MAX},
                            {ValueType::kI16, INT16_MIN, INT16_MAX},
                            {ValueType::kU32, 0, UINT32_MAX},
                            {ValueType::kI32, INT32_MIN, INT32_MAX},
                            {ValueType::kU64, 0, INT64_MAX},
                            {ValueType::kI64, INT64_MIN, INT64_MAX}}) {
    EXPECT_EQ(ReadBack(range.least, range.type), range.least);
    EXPECT_EQ(ReadBack(range.most, range.type), range.most);
  }
}

TEST(Metadata, AnUnsignedIntegerIsNeverReadAsNegative) { EXPECT_THROW(ReadBack(INT64_MIN, ValueType::kU64), Error); }

}  // namespace
}  // namespace engine::gguf
