// Claim: both back ends give llama.cpp's logits, within their budgets, and a model that would not is refused by name.
#include <algorithm>

#include "engine/arch/names.h"
#include "engine/parity/reference_set.h"
#include "fixtures/models.h"
#include "fixtures/refusal.h"
#include "fixtures/scratch.h"
#include "gates/goldens.h"
#include "gates/parity_checks.h"

namespace engine {
namespace {

using fixtures::TensorOf;
using gguf::Draft;
using gguf::Value;
using Ids = std::vector<std::int32_t>;
namespace key = arch::key;
namespace tensor = arch::tensor;

const gates::Emits<records::Parity> kEmits;
const Ids kTokens = {5, 90, 17, 17, 0, 95, 33, 64, 2};

Draft Built(const char* name) { return fixtures::BuildModel(fixtures::FindModel(name)); }

class CpuParity : public testing::Test {
 protected:
  gguf::ModelFile Written(const Draft& draft) const {
    draft.Write(scratch_.Path("model.gguf"));
    return gguf::ModelFile(scratch_.Path("model.gguf"));
  }

  arch::Model Loaded(const Draft& draft) const { return arch::Model(Written(draft)); }

  // Loads the small qwen3moe model after `change`.
  void LoadChanged(const std::function<void(Draft&)>& change) const {
    Draft draft = Built("qwen3-moe");
    for (gguf::TensorDraft& each : draft.tensors) each.data = nullptr;
    change(draft);
    Loaded(draft);
  }

  void LoadWithKey(const char* key, const Value& value) const {
    LoadChanged([&](Draft& draft) { draft.Set(std::string("qwen3moe") + key, value); });
  }

  Outputs OnReference(const arch::Model& model, const Ids& tokens, const Array<std::int32_t>* forced = nullptr) const {
    return Session(model, *reference_).Run(tokens, forced);
  }

  fixtures::Scratch scratch_;
  std::unique_ptr<Backend> reference_ = ReferenceBackend();
};

TEST_F(CpuParity, ReferenceEqualsLlamaCppAndChoosesItsExperts) {
  for (const fixtures::ModelSpec& spec : fixtures::SmallModels()) {
    const gguf::ModelFile file = Written(BuildModel(spec));
    const ReferenceSet set = ReadReferenceSet(gates::Golden(spec.name), file);
    const Outputs ours = OnReference(arch::Model(file), set.tokens.values);
    Comparison comparison = CompareLogits(ours.logits, set.logits, FindBudget("float"));
    if (spec.experts != 0) CompareRouting(ours.routing, set.routing.value(), FindBudget("float"), comparison);
    gates::ExpectWithin(FindBudget("float"), comparison, spec.name + " on reference", set.engine);
  }
}

TEST_F(CpuParity, CpuIsWithinItsBudgetOfLlamaCpp) {
  for (const fixtures::ModelSpec& spec : fixtures::SmallModels()) {
    const gguf::ModelFile file = Written(BuildModel(spec));
    const ReferenceSet set = ReadReferenceSet(gates::Golden(spec.name), file);
    const Budget& budget = spec.experts == 0 ? FindBudget("float") : CpuBudget(spec.architecture);
    for (const Kernels kernels : {BestKernels(), Kernels::kPortable}) {
      const arch::Model model(file);
      gates::ExpectWithin(budget, CheckAgainst(set, model, *PassOn(model, *CpuBackend(2, kernels)), budget),
                          spec.name + (kernels == Kernels::kAvx2 ? " on cpu, AVX2" : " on cpu, portable"), set.engine);
    }
  }
}

// These runs are the measurement that this engine's own budgets come from.
TEST_F(CpuParity, CpuIsWithinItsBudgetOfTheReferenceOnTenSeeds) {
  Ids tokens(32);
  for (const char* name : {"llama-moe", "qwen3-moe"}) {
    fixtures::ModelSpec spec = fixtures::FindModel(name);
    for (spec.seed = 10; spec.seed < 20; ++*spec.seed) {
      for (std::size_t i = 0; i < tokens.size(); ++i)
        tokens[i] = static_cast<std::int32_t>((i * 37 + *spec.seed) % spec.vocabulary);
      const arch::Model model = Loaded(BuildModel(spec));
      gates::ExpectCpuWithinBudget(model, tokens, OnReference(model, tokens),
                                   fmt::format("{} seed {}", name, *spec.seed), "reference");
    }
  }
}

TEST_F(CpuParity, ThreadsBatchesAndShardsChangeNoBit) {
  const Draft draft = Built("qwen3-moe");
  const arch::Model model = Loaded(draft);
  const Outputs whole = Session(model, *CpuBackend(1)).Run(kTokens);
  const arch::Model split(
      gguf::ModelFile(draft.WriteSplit(scratch_.Path("split"), {0, 20, draft.tensors.size() - 20})[1]));
  const auto threaded = CpuBackend(5);
  Session stepwise(split, *threaded);
  Floats logits;
  for (const std::int32_t& token : kTokens)
    std::ranges::copy(stepwise.Run({&token, 1}).logits.values, std::back_inserter(logits));
  EXPECT_TRUE(logits == whole.logits.values);
  const auto last = std::span(logits).last(model.output.rows);
  EXPECT_EQ(Session(model, *threaded).Next(kTokens), std::ranges::max_element(last) - last.begin());
}

TEST_F(CpuParity, AForcedRoutingIsUsedAndTheRoutersOwnIsReported) {
  const arch::Model model = Loaded(Built("llama-moe"));
  const Outputs free = OnReference(model, kTokens);
  EXPECT_TRUE(OnReference(model, kTokens, &free.routing).logits == free.logits);
  Array<std::int32_t> other = free.routing;
  std::int32_t& last = other.values.back();
  while (std::ranges::count(std::span(free.routing.values).last(2), last) != 0) last = (last + 1) % 4;
  const Outputs forced = OnReference(model, kTokens, &other);
  EXPECT_EQ(CompareLogits(forced.logits, free.logits, FindBudget("float")).first_broken, std::ssize(kTokens) - 1);
  EXPECT_TRUE(forced.routing == free.routing);

  last = 4;
  EXPECT_REFUSED(kOutOfRange, "expert 4", OnReference(model, kTokens, &other));
  last = (&last)[-1];
  EXPECT_REFUSED(kOutOfRange, "repeated", OnReference(model, kTokens, &other));
  EXPECT_REFUSED(kWrongShape, "[9, 2, 2]", OnReference(model, {1}, &other));
  EXPECT_REFUSED(kDenseModel, "dense", OnReference(Loaded(Built("llama-dense")), kTokens, &other));
}

TEST_F(CpuParity, AbsentKeysHaveTheirDefaultsAndOneShardIsAWholeModel) {
  Draft draft = Built("llama-moe");
  const Outputs spelled_out = OnReference(Loaded(draft), kTokens);
  for (const char* key : {key::kKeyLength, key::kValueLength, key::kKvHeads, key::kRopeBase})
    ASSERT_EQ(draft.metadata.values.erase(std::string("llama") + key), 1U);
  draft.Set(gguf::kSplitCountKey, Value::Integer(1));
  EXPECT_TRUE(OnReference(Loaded(draft), kTokens).logits == spelled_out.logits);
}

TEST_F(CpuParity, DraftLayersTakeNoPart) {
  fixtures::ModelSpec spec = fixtures::FindModel("qwen3-dense");
  spec.draft_layers = 1;
  Draft draft = BuildModel(spec);
  const Outputs with_draft = OnReference(Loaded(draft), kTokens);
  std::erase_if(draft.tensors,
                [](const gguf::TensorDraft& each) { return each.info.name.starts_with(tensor::InLayer(1, "")); });
  EXPECT_TRUE(OnReference(Loaded(draft), kTokens).logits == with_draft.logits);
}

TEST_F(CpuParity, ATensorPastTheLastLayerIsRefused) {
  for (const int draft_layers : {0, 1}) {
    fixtures::ModelSpec spec = fixtures::FindModel("qwen3-dense");
    spec.draft_layers = draft_layers;
    Draft draft = BuildModel(spec);
    gguf::TensorDraft extra = draft.tensors.back();
    extra.info.name = tensor::InLayer(spec.layers, "extra.weight");
    draft.tensors.push_back(extra);
    EXPECT_REFUSED(kUnsupported, extra.info.name, Loaded(draft));
  }
}

TEST_F(CpuParity, TrailingDimensionsOfOneChangeNothing) {
  Draft draft = Built("llama-moe");
  const Outputs plain = OnReference(Loaded(draft), kTokens);
  for (gguf::TensorDraft& each : draft.tensors) each.info.shape.resize(gguf::kMaxDimensions, 1);
  EXPECT_TRUE(OnReference(Loaded(draft), kTokens).logits == plain.logits);
}

TEST_F(CpuParity, RefusesBadTokensAndStaysUsable) {
  const arch::Model model = Loaded(Built("llama-dense"));
  Session session(model, *reference_);
  EXPECT_REFUSED(kOutOfRange, "token id 96 at position 1", session.Run(Ids{0, 96}));
  EXPECT_REFUSED(kOutOfRange, "token id -1", session.Next(Ids{-1}));
  EXPECT_REFUSED(kOutOfRange, "no tokens", session.Run({}));
  EXPECT_REFUSED(kOverLimit, "context of 512", session.Run(Ids(513)));
  EXPECT_TRUE(session.Run(kTokens).logits == OnReference(model, kTokens).logits);
}

TEST_F(CpuParity, DamagedWeightsNeverPassOrGenerate) {
  Draft draft = Built("llama-moe");
  gguf::TensorDraft& router = TensorOf(draft, tensor::InLayer(0, tensor::kRouter));
  router.data = [bytes = router.info.Bytes()] { return std::string(bytes, '\xFF'); };
  const arch::Model model = Loaded(draft);
  const Array<float> logits = Session(model, *CpuBackend(1)).Run(kTokens).logits;
  EXPECT_EQ(CompareLogits(logits, logits, FindBudget("int8")).broken, kTokens.size());
  EXPECT_REFUSED(kMalformed, "not finite", Session(model, *reference_).Next(kTokens));
}

TEST_F(CpuParity, RefusesABadModelByName) {
  const std::string down = tensor::InLayer(2, tensor::kExpertDown);
  EXPECT_REFUSED(kMissing, "missing tensor blk.2.ffn_down_exps.weight",
                 LoadChanged([&](Draft& draft) { TensorOf(draft, down).info.name = "x"; }));
  EXPECT_REFUSED(kWrongShape, "blk.2.ffn_down_exps.weight has the wrong shape [256, 256, 7]",
                 LoadChanged([&](Draft& draft) { TensorOf(draft, down).info.shape[2] = 7; }));
  EXPECT_REFUSED(kUnsupported, "blk.2.ffn_down_exps.weight: type Q2_K",
                 LoadChanged([&](Draft& draft) { TensorOf(draft, down).info.type = Type{10}; }));
  EXPECT_REFUSED(kUnsupported, "tensor blk.0.attn_q.bias", LoadChanged([](Draft& draft) {
                   draft.tensors.push_back({{"blk.0.attn_q.bias", Type::kF32, {256}}});
                 }));
  EXPECT_REFUSED(kUnsupported, "unknown architecture \"mamba\"",
                 LoadChanged([](Draft& draft) { draft.Set(gguf::kArchitectureKey, Value::Text("mamba")); }));
  EXPECT_REFUSED(kMissing, "missing key qwen3moe.block_count",
                 LoadChanged([](Draft& draft) { draft.metadata.values.erase("qwen3moe.block_count"); }));
  EXPECT_REFUSED(kOutOfRange, "expert_used_count is 9", LoadWithKey(key::kExpertsUsed, Value::Integer(9)));
  EXPECT_REFUSED(kOutOfRange, "head_count is 0", LoadWithKey(key::kHeads, Value::Integer(0)));
  EXPECT_REFUSED(kWrongShape, "head_count_kv 3", LoadWithKey(key::kKvHeads, Value::Integer(3)));
  EXPECT_REFUSED(kUnsupported, "rope scaling", LoadWithKey(key::kRopeFactor, Value::Real(4)));
}

}  // namespace
}  // namespace engine
