// Claim: a card's scratch and reserve are exact at the boundary and one byte short of it, and every expert has one
// owner.
#include <algorithm>

#include "engine/arch/names.h"
#include "fixtures/property.h"
#include "fixtures/refusal.h"
#include "gates/support/gate.h"
#include "gates/written_header.h"
#include "tools/model/describe.h"

namespace engine::plan {
namespace {

using arch::Inventory;
using Counts = std::vector<std::uint64_t>;

const gates::Emits<records::Placement> kEmits;

// Worked by hand for Model() and a batch of 2048 tokens, so 16384 slots.
constexpr std::uint64_t kCommon = 204 * kMiB;   // 2048 x (4096 + 1280) + 16384 x (4 + 8192 + 4096) = 202.6 MiB
constexpr std::uint64_t kQ8Act = 38 * kMiB;     // 16384 x 8 blocks x 292 = 36.5 MiB
constexpr std::uint64_t kBlocks32 = 40 * kMiB;  // 16384 x 64 blocks x 40
constexpr std::uint64_t kStageOwn = 30 * kMiB;  // Dense 2, KV 2, arena 26.
constexpr std::uint64_t kReserve = 7 * kMiB + 1;
constexpr std::uint64_t kTierFloor = kReserve + kCommon;

// A layer for each form, each with 8 experts of 3 MiB.
Inventory Model(const std::vector<Form>& forms = {Form::kQ8Act, Form::kQ8Blocks32}) {
  Inventory model{.experts_used = 8, .hidden = 1024, .expert_width = 2048};
  for (const Form form : forms) model.layers.push_back({1000, 16, 8, 3 * kMiB, form});
  return model;
}

// The stage has room for no expert.
Request WithTier(std::uint64_t bytes) { return {kTierFloor + kStageOwn, {bytes}, 0, kReserve, 1, 2048}; }

Device Tier(std::uint64_t bytes, const Inventory& model = Model()) {
  const Device tier = Place(model, WithTier(bytes)).at(1);
  records::Hand(model::Describe(tier));
  return tier;
}

Counts CountsOf(const Device& device) {
  Counts counts;
  for (const ExpertRange& range : device.held) counts.push_back(range.count);
  return counts;
}

TEST(TierPlan, TheBoundCoversEveryFormOfTheModelAndNoOther) {
  const LegScratch both(Model(), 2048);
  EXPECT_EQ(both.Price(both.bound()), kCommon + kQ8Act + kBlocks32);
  const LegScratch narrow(Model({Form::kQ8Blocks32}), 2048);
  EXPECT_EQ(narrow.Price(narrow.bound()), kCommon + kBlocks32);
  EXPECT_REFUSED(kOutOfRange, "form Q8Act is outside the scratch bound", narrow.Price(Only(Form::kQ8Act)));
  EXPECT_REFUSED(kOutOfRange, "form Q8Blocks32 is outside", LegScratch(Model({Form::kQ8Act}), 1).Price(both.bound()));
}

TEST(TierPlan, AnEmptyTierPaysForNoForm) {
  for (const std::uint64_t bytes : {kTierFloor, kTierFloor + kQ8Act + 4 * kMiB - 1}) {
    const Device tier = Tier(bytes);
    EXPECT_EQ(CountsOf(tier), (Counts{0, 0}));
    EXPECT_EQ(tier.scratch, kCommon);
    EXPECT_EQ(tier.Used(), kTierFloor);
  }
}

TEST(TierPlan, AFloorOneByteOverTheBudgetIsRefusedWithEveryTerm) {
  EXPECT_REFUSED(kOverBudget, "tier 1 needs 211.00 MiB (221249537 bytes)", Tier(kTierFloor - 1));
  Request request = WithTier(kGiB);
  --request.stage_bytes;
  EXPECT_REFUSED(kOverBudget, "reserve 7.00 MiB + dense 2.00 MiB + KV 2.00 MiB + arena 26.00 MiB + scratch 204.00 MiB",
                 Place(Model(), request));
}

TEST(TierPlan, AnExpertThatBringsANewFormPaysForIt) {
  const std::uint64_t one = kTierFloor + kQ8Act + 4 * kMiB;
  const std::uint64_t two = one + kBlocks32 + 4 * kMiB;
  EXPECT_EQ(CountsOf(Tier(one)), (Counts{1, 0}));
  EXPECT_EQ(Tier(one).scratch, kCommon + kQ8Act);
  // A second expert of layer 0 would fit here, but filling stops at the first that does not.
  EXPECT_EQ(CountsOf(Tier(two - 1)), (Counts{1, 0}));
  EXPECT_EQ(CountsOf(Tier(two)), (Counts{1, 1}));
  EXPECT_EQ(Tier(two).Used(), two);
  EXPECT_EQ(CountsOf(Tier(one + 4 * kMiB, Model({Form::kQ8Act, Form::kQ8Act}))), (Counts{1, 1}));
}

TEST(TierPlan, ALayersExpertsShareTheirGranules) {
  const std::uint64_t three = kTierFloor + kQ8Act + kBlocks32 + (6 + 4) * kMiB;
  EXPECT_EQ(CountsOf(Tier(three - 1)), (Counts{1, 1}));
  EXPECT_EQ(CountsOf(Tier(three)), (Counts{2, 1}));
}

TEST(TierPlan, ACardWithNoLegKeepsItsReserve) {
  Inventory dense{.layers = {{1000, 16}}, .hidden = 1024};
  const Device stage = Place(dense, {kReserve + 6 * kMiB, {}, 0, kReserve}).front();
  EXPECT_EQ(stage.reserve, kReserve);
  EXPECT_EQ(stage.scratch, 0U);
  EXPECT_REFUSED(kOverBudget, "reserve 7.00 MiB", Place(dense, {kReserve + 6 * kMiB - 1, {}, 0, kReserve}));
}

TEST(TierPlan, TheHostTakesTheNextExpertsByTheByteAndNvmeTheRest) {
  Request request = WithTier(kTierFloor + kQ8Act + 4 * kMiB);
  request.host_bytes = 5 * 3 * kMiB;
  const Plan plan = Place(Model(), request);
  EXPECT_EQ(plan.at(2).held, (std::vector<ExpertRange>{{1, 3}, {0, 2}}));
  EXPECT_EQ(plan.at(3).held, (std::vector<ExpertRange>{{4, 4}, {2, 6}}));
  EXPECT_REFUSED(kOutOfRange, "layer 2 is out of range", plan[3].Held(2));
}

TEST(TierPlan, RefusesOverflow) {
  // 2^58 positions of 16 floats wrap to a cache of no size at all.
  Request request = WithTier(kGiB);
  request.context = std::uint64_t{1} << 58;
  EXPECT_REFUSED(kOverflow, "overflow", Place(Model(), request));
  EXPECT_REFUSED(kOverflow, "overflow", LegScratch(Model(), std::uint64_t{1} << 61));
  EXPECT_REFUSED(kOverflow, "overflow", Place(Model(), {kGiB, {}, 0, UINT64_MAX}));
  EXPECT_REFUSED(kOverLimit, "257 nodes", Place(Model(), WithTier(kGiB), 257));
}

TEST(TierPlan, RealGeometriesAreCountedToTheByte) {
  const std::map<std::string, arch::LayerInventory> last_layers = {
      {"qwen3-30b-a3b", {0, 1024, 128, 3 * 768 * 8 * 144, Form::kQ8Act}},
      {"gpt-oss-120b", {0, 1024, 128, 3 * 2880 * (90 * 17 + 4), Form::kQ8Blocks32}},
      {"deepseek-v3", {0, 576, 256, 3 * 2048 * 28 * 144, Form::kQ8Act}}};
  for (const fixtures::ModelSpec& spec : fixtures::RealGeometries()) {
    const gguf::Draft draft = BuildModel(spec);
    const Inventory model = gates::InventoryOf(draft);
    const auto figures = [](const arch::LayerInventory& layer) {
      return std::tuple(layer.kv_values, layer.experts, layer.expert_bytes, layer.form);
    };
    EXPECT_EQ(figures(model.layers.back()), figures(last_layers.at(spec.name))) << spec.name;
    EXPECT_EQ(std::ranges::count(model.layers, 0, &arch::LayerInventory::experts), spec.dense_layers);
    std::uint64_t uncounted = -model.lookup_bytes - model.head_bytes;
    for (const gguf::TensorDraft& tensor : draft.tensors) uncounted += tensor.info.Bytes();
    for (const auto& layer : model.layers) uncounted -= layer.dense_bytes + layer.experts * layer.expert_bytes;
    EXPECT_EQ(uncounted, 0U) << spec.name;
    for (const Device& device : Place(model, {16 * kGiB, {12 * kGiB}, 16 * kGiB, 0, 4096, 512}))
      records::Hand(model::Describe(device));
  }
}

TEST(TierPlan, MergedExpertsPlanAlikeAndADraftLayerAdmitsNoForm) {
  fixtures::ModelSpec spec = fixtures::FindModel("qwen3-30b-a3b");
  spec.layers = 2;
  spec.down_types = {Type::kQ6_K, Type::kQ6_K, Type::kQ8_0};
  const Request request{kGiB, {300 * kMiB}, 0, 0, 64, 64};
  const Plan plain = Place(gates::InventoryOf(BuildModel(spec)), request);
  spec.merged_gate_up = true;
  spec.layers = 3;
  spec.draft_layers = 1;
  const Inventory model = gates::InventoryOf(BuildModel(spec));
  EXPECT_TRUE(Place(model, request) == plain);
  EXPECT_EQ(LegScratch(model, 1).bound(), Only(Form::kQ8Act));
  EXPECT_GT(model.draft_bytes, 128 * model.layers[0].expert_bytes);
}

TEST(TierPlan, RefusesABadHeaderByName) {
  const auto changed = [](const char* name, const std::function<void(gguf::TensorInfo&)>& change) {
    gguf::Draft draft = BuildModel(fixtures::FindModel("qwen3-30b-a3b"));
    for (gguf::TensorDraft& tensor : draft.tensors) {
      if (tensor.info.name == arch::tensor::InLayer(5, name)) change(tensor.info);
    }
    gates::InventoryOf(draft);
  };
  using namespace arch::tensor;
  EXPECT_REFUSED(kOutOfRange, "blk.48.x: its layer index is out of range",
                 changed(kQuery, [](auto& info) { info.name = "blk.48.x"; }));
  for (const char* name : {kExpertDown, kExpertUp}) {
    EXPECT_REFUSED(kMissing, "missing tensor " + InLayer(5, name), changed(name, [](auto& info) { info.name = "x"; }));
  }
  EXPECT_REFUSED(kWrongShape, "[2048, 768, 64] for 128 experts",
                 changed(kExpertUp, [](auto& info) { info.shape[2] = 64; }));
}

std::uint64_t Below(std::uint64_t end) { return *rc::gen::resize(100, rc::gen::inRange<std::uint64_t>(0, end)); }

Inventory RandomModel() {
  Inventory model{.head_bytes = Below(9 * kMiB), .experts_used = 2, .hidden = 256, .expert_width = 256};
  for (std::uint64_t i = 1 + Below(6); i > 0; --i) {
    const std::uint64_t experts = i > 1 && Below(4) == 0 ? 0 : 2 + Below(12);
    model.layers.push_back({Below(kMiB), 64, experts, 1 + Below(5 * kMiB), kForms[Below(2)]});
  }
  return model;
}

// Counts a device's bytes again, from nothing but the experts that it holds.
void CheckDevice(const Inventory& model, const Request& request, const Device& device) {
  const bool card = device.role == Role::kStage || device.role == Role::kTier;
  std::uint64_t bytes = device.dense + device.kv + device.arena;
  FormSet forms;
  for (std::size_t i = 0; i < model.layers.size(); ++i) {
    const std::uint64_t slab = device.held[i].count * model.layers[i].expert_bytes;
    bytes += card ? RoundUp(slab, 2 * kMiB) : slab;
    if (slab != 0) forms |= Only(model.layers[i].form);
  }
  if (card) bytes += request.reserve_bytes + LegScratch(model, request.batch).Price(forms);
  RC_ASSERT(bytes == device.Used());
  RC_ASSERT(bytes <= device.budget);
}

TEST(TierPlan, EveryExpertHasOneOwnerAndNoDeviceIsOverBudget) {
  std::map<Role, int> used;
  EXPECT_TRUE(fixtures::Holds(1000, [&] {
    const Inventory model = RandomModel();
    Request request{28 * kMiB + Below(40 * kMiB), {}, Below(30 * kMiB), Below(3 * kMiB), 1 + Below(512), 1 + Below(64)};
    for (std::uint64_t i = Below(3); i > 0; --i) request.tier_bytes.push_back(5 * kMiB + Below(30 * kMiB));
    const std::uint64_t nodes = 1 + Below(3);
    const Plan plan = Place(model, request, nodes);
    Counts budgets = {request.stage_bytes};
    budgets.insert(budgets.end(), request.tier_bytes.begin(), request.tier_bytes.end());
    budgets.push_back(request.host_bytes);
    RC_ASSERT(plan.size() == nodes * (budgets.size() + 1));
    for (std::size_t i = 0; i < plan.size(); ++i) {
      if (plan[i].role != Role::kNvme) RC_ASSERT(plan[i].budget == budgets.at(i % (budgets.size() + 1)));
      CheckDevice(model, request, plan[i]);
      used[plan[i].role] += plan[i].ExpertCount() != 0 ? 1 : 0;
    }
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer) {
      Counts owners(model.layers[layer].experts);
      for (const Device& device : plan) {
        for (std::uint64_t i = 0; i < device.held[layer].count; ++i) ++owners.at(device.held[layer].first + i);
      }
      RC_ASSERT(owners == Counts(owners.size(), 1));
    }
  }));
  for (const Role role : {Role::kStage, Role::kTier, Role::kHost, Role::kNvme}) EXPECT_GT(used[role], 100);
}

}  // namespace
}  // namespace engine::plan
