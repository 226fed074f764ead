#include "engine/arch/inventory.h"

#include <gtest/gtest.h>

#include "fixtures/opened.h"

namespace engine {
namespace {

TEST(Inventory, AnEmbeddingIsReadForEveryTokenOnlyIfItIsTheOutputToo) {
  constexpr std::uint64_t kNormBytes = std::uint64_t{4} * 256;
  constexpr std::uint64_t kTableBytes = 96 * kNormBytes;
  for (const bool tied : {false, true}) {
    const fixtures::Opened opened(
        fixtures::BuildModel({.architecture = "llama", .hidden = 256, .vocabulary = 96, .tied = tied}));
    EXPECT_EQ(opened.inventory.lookup_bytes, tied ? 0 : kTableBytes);
    EXPECT_EQ(opened.inventory.head_bytes, kTableBytes + kNormBytes);
  }
}

}  // namespace
}  // namespace engine
