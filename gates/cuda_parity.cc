// Claim: a card's logits are within budget under every placement, and a NaN stops the pass and names its layer.
#include <algorithm>

#include "engine/arch/names.h"
#include "engine/parity/reference_set.h"
#include "fixtures/refusal.h"
#include "fixtures/weights.h"
#include "gates/card_parity.h"
#include "gates/goldens.h"

namespace engine {
namespace {

using fixtures::FindModel;
using fixtures::Opened;
using gates::Placed;
using spread::CardPass;
namespace tensor = arch::tensor;

const gates::Emits<records::Parity> kEmits;

using CudaParity = gates::OnCard;

Outputs OnReference(const Opened& opened, std::span<const std::int32_t> tokens) {
  return Session(opened.model, *ReferenceBackend()).Run(tokens);
}

TEST_F(CudaParity, EveryPlacementIsWithinBudgetOfLlamaCpp) {
  for (const fixtures::ModelSpec& spec : fixtures::SmallModels()) {
    const Opened opened(BuildModel(spec));
    const ReferenceSet set = ReadReferenceSet(gates::Golden(spec.name), opened.file);
    gates::ExpectWithinBudgetWhereverPlaced(
        opened, set.tokens.values, {set.logits, set.routing.value_or(Array<std::int32_t>())}, spec.name, set.engine);
  }
}

// These runs are the measurement that a card's budgets come from.
TEST_F(CudaParity, TenSeedsAreWithinBudgetOfTheReference) {
  for (fixtures::ModelSpec spec : fixtures::SmallModels()) {
    for (spec.seed = 10; spec.seed < 20; ++*spec.seed) {
      const Opened opened(BuildModel(spec));
      const auto tokens = opened.Tokens(32, *spec.seed);
      CardPass pass = Placed(opened);
      gates::ExpectCardWithinBudget(opened.model, pass, tokens, OnReference(opened, tokens),
                                    fmt::format("{} seed {}", spec.name, *spec.seed), "reference");
    }
  }
}

TEST_F(CudaParity, EveryTypeAndAwkwardSizeIsRight) {
  std::vector<fixtures::ModelSpec> specs = fixtures::AwkwardModels();
  for (const Type type : fixtures::kDecodedTypes)
    specs.push_back({.name = TypeName(type), .architecture = "llama", .layers = 1, .dense_types = {type}, .seed = 8});
  for (const fixtures::ModelSpec& spec : specs) {
    const Opened opened(BuildModel(spec));
    const auto tokens = opened.Tokens(spec.name == "long-heads" || spec.name == "ragged-dense" ? 150 : 9);
    const Budget& budget = FindBudget(spec.experts == 0 ? "float" : "int8");
    CardPass pass = Placed(opened);
    gates::ExpectWithin(budget, CompareRuns(Session(opened.model, pass), tokens, OnReference(opened, tokens), budget),
                        spec.name + " on cuda", "reference");
    EXPECT_EQ(pass.cards().front()->BrokenFences(), 0U) << spec.name;
  }
}

TEST_F(CudaParity, NeitherBatchesNorTheCardThatHoldsAnExpertChangeABit) {
  const Opened opened(BuildModel(FindModel("qwen3-moe")));
  const auto tokens = opened.Tokens(17);
  CardPass stage = Placed(opened), split = Placed(opened, {"", 0.5, {0.25, 1}});
  const Outputs whole = Session(opened.model, stage).Run(tokens);
  Session stepwise(opened.model, split);
  Floats logits;
  for (const std::int32_t& token : tokens)
    std::ranges::copy(stepwise.Run({&token, 1}).logits.values, std::back_inserter(logits));
  EXPECT_TRUE(logits == whole.logits.values);
  EXPECT_TRUE(Session(opened.model, stage).Run(tokens, &whole.routing).logits == whole.logits);
  const auto last = std::span(logits).last(opened.model.output.rows);
  EXPECT_EQ(Session(opened.model, split).Next(tokens), std::ranges::max_element(last) - last.begin());
  EXPECT_REFUSED(kOverLimit, "planned context of 256", Session(opened.model, stage).Run(opened.Tokens(257)));
}

// A decode step is recorded, and the guard forces the routing of one before any other runs.
TEST_F(CudaParity, AForcedStepLeavesLaterStepsTheirOwnRouting) {
  const Opened opened(BuildModel(FindModel("qwen3-moe")));
  const auto token = opened.Tokens(1);
  CardPass fresh = Placed(opened), used = Placed(opened);
  const Outputs own = Session(opened.model, fresh).Run(token);
  Array<std::int32_t> others = own.routing;
  for (std::int32_t& expert : others.values) expert = (expert + 1) % static_cast<std::int32_t>(opened.model.experts);
  EXPECT_FALSE(Session(opened.model, used).Run(token, &others).logits == own.logits);
  EXPECT_TRUE(Session(opened.model, used).Run(token).logits == own.logits);
}

TEST_F(CudaParity, EqualScoresGoToTheLowerExpert) {
  fixtures::ModelSpec spec = FindModel("llama-moe");
  spec.experts = 70;
  gguf::Draft draft = BuildModel(spec);
  fixtures::TensorOf(draft, tensor::InLayer(0, tensor::kRouter)).data = nullptr;
  const Opened opened(draft);
  CardPass pass = Placed(opened);
  const auto tokens = opened.Tokens(1);
  const Outputs ours = Session(opened.model, pass).Run(tokens);
  EXPECT_EQ(ours.routing.values, OnReference(opened, tokens).routing.values);
  EXPECT_EQ(ours.routing.values[0], 0);
  EXPECT_EQ(ours.routing.values[1], 1);
}

TEST_F(CudaParity, ANanNeverPassesAndNamesItsLayer) {
  const auto expect = [](const char* model, const std::string& name, const fixtures::Shares& shares,
                         const std::string& where) {
    gguf::Draft draft = BuildModel(FindModel(model));
    gguf::TensorDraft& damaged = fixtures::TensorOf(draft, name);
    damaged.data = [bytes = damaged.info.Bytes()] { return std::string(bytes, '\xFF'); };
    const Opened opened(draft);
    CardPass pass = Placed(opened, shares);
    for (int call = 0; call < 2; ++call) {
      EXPECT_REFUSED(kKernelFault, where + ", a kernel met a value that is not finite",
                     Session(opened.model, pass).Run(opened.Tokens(9)))
          << name << ", " << shares.name;
    }
  };
  for (const fixtures::Shares& shares : fixtures::Placements())
    expect("qwen3-moe", tensor::InLayer(2, tensor::kExpertDown), shares, "in layer 2");
  for (const char* name : {tensor::kQueryNorm, tensor::kValue, tensor::kRouter, tensor::kExpertGate})
    expect("qwen3-moe", tensor::InLayer(1, name), {"stage", 1}, "in layer 1");
  expect("llama-dense", tensor::InLayer(0, tensor::kDown), {"stage", 1}, "in layer 0");
  expect("llama-dense", tensor::kOutput, {"stage", 1}, "outside the layers");
}

}  // namespace
}  // namespace engine
