#include "engine/spread/host_leg.h"

#include <filesystem>

#include "fixtures/opened.h"
#include "fixtures/refusal.h"
#include "fixtures/weights.h"

namespace engine::spread {
namespace {

// Of eight experts, 0 is elsewhere, 1 and 2 are in memory, and the five on the drive take two windows.
class HostLegTest : public testing::Test {
 protected:
  HostLegTest() {
    std::mt19937_64 random(1);
    x_ = fixtures::RandomFloats(4 * kHidden, -1, random);
  }

  HostLeg::Filled Run(const arch::Model& model, HostLeg& leg, std::size_t layer) {
    rows_.assign(chosen_.size() * kHidden, -7);
    const HostLeg::Filled filled = leg.Run({layer, x_, chosen_, rows_});
    Floats wanted = CpuBackend(1)->ExpertLeg(model.layers[layer].ffn, x_, chosen_);
    std::fill_n(&wanted[4 * kHidden], kHidden, -7);
    EXPECT_TRUE(rows_ == wanted) << "layer " << layer;
    return filled;
  }

  static HostLeg Loaded(const arch::Model& model) {
    return {model.data, Experts::Of(model), Share(4, {1, 2}), Share(4, {3, 5}), 2};
  }

  static constexpr std::size_t kHidden = 256;
  const gguf::Draft draft_ = BuildModel(fixtures::FindModel("qwen3-moe"));
  const std::vector<std::int32_t> chosen_ = {7, 2, 3, 6, 0, 5, 4, 7, 1, 2, 3, 6};
  Floats x_, rows_;
};

TEST_F(HostLegTest, FillsItsOwnSlotsFromAWholeFileAndFromShards) {
  const fixtures::Scratch scratch;
  const fixtures::Opened whole(draft_),
      split(draft_.WriteSplit(scratch.Path("split"), {11, 13, draft_.tensors.size() - 24})[0]);
  for (const fixtures::Opened* opened : {&whole, &split}) {
    HostLeg leg = Loaded(opened->model);
    std::uint64_t bytes = 0;
    for (std::size_t layer = 0; layer < 4; ++layer) {
      const HostLeg::Filled filled = Run(opened->model, leg, layer);
      EXPECT_EQ(filled.from_memory, 3U);
      EXPECT_EQ(filled.from_drive, 8U);
      bytes += 2 * opened->inventory.layers[layer].expert_bytes;
    }
    EXPECT_EQ(leg.bytes(), bytes);
  }
}

TEST_F(HostLegTest, AFileThatShrinksIsAShortReadAndSparesWhatIsInMemory) {
  const fixtures::Opened opened(draft_);
  HostLeg leg = Loaded(opened.model);
  Run(opened.model, leg, 3);
  std::filesystem::resize_file(opened.file.path(), 8192);
  EXPECT_REFUSED(kTruncated, "a short read", leg.Run({3, x_, chosen_, rows_}));
  EXPECT_EQ(leg.Run({3, x_, std::vector(12, 2), rows_}).from_memory, 12U);
}

}  // namespace
}  // namespace engine::spread
