#include "engine/parity/cosine.h"

#include <gtest/gtest.h>

#include <vector>

namespace engine {
namespace {

// The median deviation is 2, so an offset counts up to 24.
TEST(LowestCosine, AnOffsetOfEitherSignCountsOnlyAsFarAsTheValuesSpread) {
  for (const float offset : {-100.0F, 100.0F, 1000.0F}) {
    std::vector<LogitPair> opposed;
    for (int i = 0; i < 32; ++i) {
      opposed.push_back({offset + 1, offset - 1});
      opposed.push_back({offset - 1, offset + 1});
    }
    EXPECT_DOUBLE_EQ(LowestCosine(opposed), (24.0 * 24 - 1) / (24.0 * 24 + 1)) << offset;
  }
}

}  // namespace
}  // namespace engine
