// Claim: a leg allocates exactly the forms that the plan charges, and each slot is computed once, by its owner.
#include "fixtures/refusal.h"
#include "gates/conservation.h"

namespace engine::spread {
namespace {

using gates::WithDowns;
using plan::Only;
using enum Type;

const gates::Emits<records::Conservation, records::Parity> kEmits;
const fixtures::Shares kHalves{"half on each", 0.5, {1}};

using FormConservation = gates::OnCard;

// With one card, the tier is a second stream and arena on it.
plan::Device TierOf(const std::vector<Type>& downs, const fixtures::Shares& shares) {
  return gates::ExpectConserved(WithDowns(downs), shares, 0)[1];
}

TEST_F(FormConservation, OnlyQ8Act) { EXPECT_EQ(TierOf({kQ6_K, kQ4_K}, kHalves).forms, Only(Form::kQ8Act)); }

TEST_F(FormConservation, OnlyQ8Blocks32) { EXPECT_EQ(TierOf({kQ8_0, kMXFP4}, kHalves).forms, Only(Form::kQ8Blocks32)); }

TEST_F(FormConservation, BothForms) { EXPECT_TRUE(TierOf({kQ6_K, kQ5_1}, kHalves).forms.all()); }

TEST_F(FormConservation, AnEmptyTier) { EXPECT_TRUE(TierOf({kQ6_K, kQ5_1}, {"an empty tier", 1, {1}}).forms.none()); }

TEST_F(FormConservation, ATierWithOneOfTheTwoForms) {
  EXPECT_EQ(TierOf({kQ6_K, kQ5_1}, {"one expert on the tier", 15.0 / 16, {1}}).forms.count(), 1U);
}

TEST_F(FormConservation, EveryTypeAndRaggedRowsAreNearTheProcessors) {
  for (const char* name : {"every-type", "ragged", "llama-moe", "qwen3-moe"}) {
    const fixtures::Opened opened(BuildModel(fixtures::FindModel(name)));
    const Experts experts = Experts::Of(opened.model);
    const auto card = cuda::OpenCard(0, true);
    Leg leg(*card, experts, Share(experts.layers.size(), {0, experts.count}), 5);
    leg.Load(*card->MakeRing({2}));
    for (std::size_t layer = 0; layer < experts.layers.size(); ++layer) {
      gates::LegWork work(experts, layer, 5);
      std::fill_n(work.x.begin(), 32, 0.0F);  // A block with no scale.
      work.RunOn(*card, leg);
      work.ExpectNearTheProcessors(experts, fmt::format("{}, layer {}", name, layer));
    }
    EXPECT_EQ(card->BrokenFences(), 0U) << name;
  }
}

// One token has a kernel of its own. The last two models leave a warp fewer rows than it could take.
TEST_F(FormConservation, OneTokenGetsTheBitsThatItHasInABatch) {
  fixtures::ModelSpec odd_width = fixtures::FindModel("ragged"), odd_hidden = odd_width;
  odd_width.hidden = odd_hidden.expert_width = 96;
  odd_width.gate_up_types = odd_hidden.down_types = {kMXFP4};
  for (const fixtures::ModelSpec& spec : {fixtures::FindModel("every-type"), odd_width, odd_hidden}) {
    gates::ExpectOneTokenAsInABatch(spec);
  }
}

// Warps take several turns, in each shape of block and with short and long rows of down. Some threads round twice.
TEST_F(FormConservation, OneTokenGetsThoseBitsFromLargeExpertsToo) {
  for (const auto& [hidden, width] : {std::pair(6400, 768), std::pair(4096, 1280), std::pair(1792, 2304)}) {
    fixtures::ModelSpec spec = WithDowns({kQ6_K});
    spec.hidden = hidden;
    spec.expert_width = width;
    spec.experts = spec.experts_used = 8;
    gates::ExpectOneTokenAsInABatch(spec);
  }
}

TEST_F(FormConservation, AWholePassAllocatesItsPlan) {
  const fixtures::Opened opened(BuildModel(WithDowns({kQ6_K, kQ5_1})));
  for (const fixtures::Shares& shares : fixtures::Placements()) {
    const CardPass pass(opened.model, opened.inventory, RequestFor(opened.inventory, shares, 4099, 300),
                        OpenCards(shares.tiers.size() + 1), {2});
    for (std::size_t i = 0; i < pass.cards().size(); ++i)
      EXPECT_EQ(pass.cards()[i]->AllocatedBytes(), pass.plan()[i].Used()) << shares.name;
    EXPECT_EQ(pass.mixture().host_bytes(), pass.plan()[pass.cards().size()].Used()) << shares.name;
  }
}

TEST_F(FormConservation, ABadIndexOrANanIsReportedWithItsLayer) {
  const fixtures::Opened opened(BuildModel(fixtures::FindModel("qwen3-moe")));
  const Experts experts = Experts::Of(opened.model);
  Leg leg(*card_, experts, Share(4, {2, 3}), 2);
  leg.Load(*card_->MakeRing({2}));
  for (const std::size_t tokens : {1, 2}) {
    const gates::LegWork good(experts, 3, tokens);
    for (const std::int32_t bad : {8, -1}) {
      gates::LegWork work = good;
      work.chosen.back() = bad;
      EXPECT_REFUSED(kKernelFault, "in layer 3, a kernel met an index out of range", work.RunOn(*card_, leg));
    }
    gates::LegWork work = good;
    work.x.back() = NAN;
    EXPECT_REFUSED(kKernelFault, "in layer 3, a kernel met a value that is not finite", work.RunOn(*card_, leg));
    EXPECT_NO_THROW(gates::LegWork(good).RunOn(*card_, leg));
  }
  EXPECT_REFUSED(kOutOfRange, "3 tokens for a leg whose batch is 2", leg.Start(0, 3));
}

TEST_F(FormConservation, ARecordingRunsOnlyWhenItIsReplayed) {
  const fixtures::Opened opened(BuildModel(fixtures::FindModel("qwen3-moe")));
  const Experts experts = Experts::Of(opened.model);
  Leg leg(*card_, experts, Share(4, {0, experts.count}), 1);
  leg.Load(*card_->MakeRing({2}));
  EXPECT_REFUSED(kOutOfRange, "2 tokens", card_->Record([&] { leg.Start(0, 2); }));  // It must leave the card usable.
  gates::LegWork started(experts, 0, 1), replayed = started;
  started.RunOn(*card_, leg);
  card_->Fill(leg.rows(), gates::LegWork::kSentinel);
  const cuda::Replay replay = card_->Record([&] { leg.Start(0, 1); });
  card_->ReadBack(leg.rows(), {0, experts.used, experts.hidden()}, replayed.rows);
  EXPECT_FALSE(replayed.Written(0));
  replay();
  card_->ReadBack(leg.rows(), {0, experts.used, experts.hidden()}, replayed.rows);
  EXPECT_TRUE(replayed.rows == started.rows);
}

TEST_F(FormConservation, TheFencesShowAByteWrittenOnEitherSide) {
  const auto card = cuda::OpenCard(0, true);
  const cuda::HostBytes byte = card->AllocatePinned(1);
  byte.span().front() = std::byte{0};
  for (const auto& [offset, broken] : {std::pair(-1, 1U), std::pair(0, 0U), std::pair(99, 0U), std::pair(100, 1U)}) {
    const std::vector<cuda::Buffer> buffers = card->AllocateParts({7, 100, 7});
    card->StartCopy(buffers[1].As<char>() + offset, byte.memory.get(), 1);
    EXPECT_EQ(card->BrokenFences(), broken) << offset;
  }
}

}  // namespace
}  // namespace engine::spread
