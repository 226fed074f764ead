// Claim: a dense model's header plans, with the arena of a whole batch, and a tier for it is refused by name.
#include "fixtures/refusal.h"
#include "gates/support/gate.h"
#include "gates/written_header.h"
#include "tools/model/describe.h"

namespace engine::plan {
namespace {

using gguf::Value;

const gates::Emits<records::Placement> kEmits;

// Llama 3 8B's geometry, in F16.
gguf::Draft Header() {
  return fixtures::BuildModel({.architecture = "llama",
                               .layers = 32,
                               .hidden = 4096,
                               .heads = 32,
                               .kv_heads = 8,
                               .head_length = 128,
                               .vocabulary = 128256,
                               .dense_width = 14336,
                               .dense_types = {Type::kF16}});
}

Request Card(std::uint64_t bytes, std::uint64_t batch = 512) { return {bytes, {}, 64 * kGiB, 0, 8192, batch}; }

TEST(DensePlan, EverythingIsOnTheStage) {
  const Plan plan = Place(gates::InventoryOf(Header()), Card(24 * kGiB));
  ASSERT_EQ(plan.size(), 3U);
  // The model has 8,030,261,248 parameters, of which the 65 norms' are F32.
  EXPECT_EQ(plan[0].dense, RoundUp(2 * (8'030'261'248 + 65 * 4096), 2 * kMiB));
  EXPECT_EQ(plan[0].kv, 2 * kGiB);
  EXPECT_EQ(plan[0].scratch + plan[0].experts + plan[1].Used() + plan[2].Used(), 0U);
  records::Hand(model::Describe(plan[0]));
}

TEST(DensePlan, TheArenaHoldsTheWholeBatch) {
  constexpr std::uint64_t kTokenBytes = 4 * (3 * 4096 + 2 * 4096 + 2 * 14336 + 128256);
  const arch::Inventory model = gates::InventoryOf(Header());
  for (const std::uint64_t batch : {1, 3, 512, 2048}) {
    EXPECT_EQ(ArenaBytes(model, batch), batch * kTokenBytes);
    const Device stage = Place(model, Card(24 * kGiB, batch)).front();
    EXPECT_EQ(stage.arena, RoundUp(batch * kTokenBytes, 2 * kMiB));
    EXPECT_EQ(Place(model, Card(stage.Used(), batch)).front().Used(), stage.dense + stage.kv + stage.arena);
    EXPECT_REFUSED(kOverBudget, "stage needs", Place(model, Card(stage.Used() - 1, batch)));
  }
}

TEST(DensePlan, ATierIsRefusedByName) {
  const arch::Inventory model = gates::InventoryOf(Header());
  Request request = Card(24 * kGiB);
  EXPECT_REFUSED(kDenseModel, "dense model", Place(model, request, 2));
  request.tier_bytes = {12 * kGiB};
  EXPECT_REFUSED(kDenseModel, "a tier holds only experts, and this is a dense model", Place(model, request));
}

TEST(DensePlan, HeadsMayBeCountedLayerByLayerAndLengthsLeftOut) {
  gguf::Draft draft = Header();
  std::vector<Value> heads(32, Value::Integer(0));
  heads[3] = Value::Integer(2);
  draft.Set("llama.attention.head_count_kv", Value::Array(gguf::ValueType::kU32, heads));
  draft.metadata.values.erase("llama.attention.key_length");
  draft.metadata.values.erase("llama.attention.value_length");
  EXPECT_EQ(Place(gates::InventoryOf(draft), Card(24 * kGiB)).front().kv, 8192U * 2 * (128 + 128) * 4);
  heads.pop_back();
  draft.Set("llama.attention.head_count_kv", Value::Array(gguf::ValueType::kU32, heads));
  EXPECT_REFUSED(kMalformed, "no count for layer 31", gates::InventoryOf(draft));
}

TEST(DensePlan, AHeaderWithNothingToPlanIsRefused) {
  gguf::Draft draft = Header();
  draft.Set("llama.block_count", Value::Integer(33));
  EXPECT_REFUSED(kMissing, "missing tensors blk.32.", gates::InventoryOf(draft));
  draft.Set("llama.block_count", Value::Integer(0));
  EXPECT_REFUSED(kOutOfRange, "llama.block_count is 0", gates::InventoryOf(draft));
  draft = Header();
  draft.tensors.clear();
  EXPECT_REFUSED(kMissing, "missing tensor token_embd.weight", gates::InventoryOf(draft));
}

}  // namespace
}  // namespace engine::plan
