#include "engine/parity/compare.h"

#include <gtest/gtest.h>

#include <cmath>

namespace engine {
namespace {

std::uint64_t MasksIn(const Array<float>& logits) { return CompareLogits(logits, logits, FindBudget("float")).masked; }

TEST(CompareLogits, AMaskStartsExactlyAtItsLine) {
  EXPECT_EQ(MasksIn({{3}, {1, 2, kMaskedLogit}}), 1U);
  EXPECT_EQ(MasksIn({{3}, {1, 2, std::nextafter(kMaskedLogit, 0.0F)}}), 0U);
}

}  // namespace
}  // namespace engine
