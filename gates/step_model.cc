// Claim: the predicted step is the sum of its stated terms, on one node and on several.
#include "fixtures/refusal.h"
#include "gates/support/gate.h"
#include "tools/model/describe.h"

namespace engine::plan {
namespace {

const gates::Emits<records::StepPrediction> kEmits;

constexpr std::uint64_t kContext = 1024;
constexpr std::uint64_t kExpert = 4 * kMiB;

// A dense layer, then two with 16 experts of which a token uses 4. Each layer reads 1 MiB of weights and 1 MiB of
// cache.
const arch::Inventory kModel{.layers = {{kMiB, 256}, {kMiB, 256, 16, kExpert}, {kMiB, 256, 16, kExpert}},
                             .lookup_bytes = 2 * kMiB,
                             .head_bytes = 3 * kMiB,
                             .experts_used = 4,
                             .hidden = 1024,
                             .expert_width = 256};

// The stage's floor is 16 MiB and a form takes 2. Of each layer it holds 2 experts and the host 2.
const Request kRequest{18 * kMiB + 4 * kExpert, {}, 4 * kExpert, 0, kContext, 1};

// A MiB takes 1 us on a card, 10 us on the host and 1 ms from NVMe, and a row 1 us on the link.
const Rates kRates{1'000'000 * kMiB, 100'000 * kMiB, 1000 * kMiB, 4'096'000'000, 700, 50};

// The output head and three layers. No expert is chosen before a layer's dense part is done, so it overlaps nothing.
constexpr std::uint64_t kDenseNs = 3000 + 3 * 2000;

StepTime Predict(const Plan& plan, const Rates& rates = kRates) {
  const StepTime step = PredictStep(kModel, plan, kContext, rates);
  records::Hand(model::Describe(step, plan.back().node + 1));
  return step;
}

TEST(StepModel, OneNodeIsThePlainPlanWithNoLink) {
  const Plan plan = Place(kModel, kRequest, 1);
  ASSERT_EQ(plan.size(), 3U);
  EXPECT_EQ(plan[0].held, (std::vector<ExpertRange>{{0, 0}, {0, 2}, {0, 2}}));
  EXPECT_EQ(plan[1].held, (std::vector<ExpertRange>{{0, 0}, {2, 2}, {2, 2}}));
  EXPECT_EQ(plan[2].held, (std::vector<ExpertRange>{{0, 0}, {4, 12}, {4, 12}}));
  // A token reads 1 MiB for each expert that a device holds: 12 from NVMe, and 14 through the CPU.
  const StepTime step = Predict(plan);
  EXPECT_EQ(step.compute_ns, kDenseNs + 2 * 140'000);
  EXPECT_EQ(step.overhead_ns, 3U * 700);
  EXPECT_EQ(step.nvme_ns, 2U * 12'000'000);
  EXPECT_EQ(step.link_ns, 0U);
  EXPECT_EQ(step.Total(), 24'291'100U);
}

TEST(StepModel, TwoNodesReadAtOnceAndPayForTheLink) {
  // Each has 8 of a layer's experts. Node 0 leaves 4 to NVMe; node 1, whose card holds no dense part, leaves 2 or 3.
  const StepTime step = Predict(Place(kModel, kRequest, 2));
  EXPECT_EQ(step.compute_ns, kDenseNs + 2 * 60'000);
  EXPECT_EQ(step.nvme_ns, 2U * 4'000'000);
  EXPECT_EQ(step.link_ns, 2U * 2 * (1000 + 50));
  EXPECT_EQ(step.Total(), 8'135'300U);
}

TEST(StepModel, ALayerTakesAsLongAsItsSlowestDevice) {
  Request request = kRequest;
  request.tier_bytes = {kGiB};
  EXPECT_EQ(Predict(Place(kModel, request)).compute_ns, kDenseNs + 2 * 14'000);  // The tier's 14 experts.
  request.stage_bytes = kGiB;
  EXPECT_EQ(Predict(Place(kModel, request)).compute_ns, kDenseNs + 2 * 16'000);  // The stage's 16.
}

TEST(StepModel, ALatencyIsPaidByTheTokensThatUseItsDevice) {
  Rates rates = kRates;
  rates.exchange_ns = 30;
  rates.host_latency_ns = 500;
  rates.nvme_latency_ns = 1'820'000;
  const Plan plan = Place(kModel, kRequest);
  const StepTime plain = Predict(plan), late = Predict(plan, rates);
  EXPECT_EQ(late.overhead_ns - plain.overhead_ns, 2U * 30);
  // Every token has slots on the CPU. Of the 1,820 ways to choose 4 of 16, one avoids all 12 experts on NVMe.
  EXPECT_EQ(late.compute_ns - plain.compute_ns, 2U * 500);
  EXPECT_EQ(late.nvme_ns - plain.nvme_ns, 2U * 1'819'000);

  const Plan on_stage = Place(kModel, {kGiB, {}, 0, 0, kContext, 1});
  EXPECT_TRUE(Predict(on_stage, rates) == Predict(on_stage));
}

TEST(StepModel, DoublingTheNvmeRateSavesHalfThatTermAndMovesNoExpert) {
  Rates doubled = kRates;
  doubled.nvme_bytes_per_s *= 2;
  for (const std::uint64_t nodes : {1, 2}) {
    // Placement takes no rates, so one plan serves both. Had an expert moved, another term would change.
    const Plan plan = Place(kModel, kRequest, nodes);
    StepTime wanted = Predict(plan);
    const std::uint64_t before = wanted.Total();
    ASSERT_GT(wanted.nvme_ns, 0U);
    wanted.nvme_ns /= 2;
    EXPECT_TRUE(Predict(plan, doubled) == wanted) << nodes << " nodes";
    EXPECT_EQ(before - Predict(plan, doubled).Total(), wanted.nvme_ns) << nodes << " nodes";
  }
}

TEST(StepModel, RefusesOnlyTheMissingRatesThatItNeeds) {
  Rates rates{kRates.card_bytes_per_s};
  EXPECT_EQ(Predict(Place(kModel, {kGiB, {}, 0, 0, kContext, 1}), rates).Total(), 41'000U);
  EXPECT_REFUSED(kMissing, "the host rate", Predict(Place(kModel, kRequest), rates));
  rates.host_bytes_per_s = 1;
  EXPECT_REFUSED(kMissing, "the NVMe rate", Predict(Place(kModel, kRequest), rates));
  rates.nvme_bytes_per_s = 1;
  EXPECT_REFUSED(kMissing, "the link rate", Predict(Place(kModel, kRequest, 2), rates));
  rates.layer_overhead_ns = UINT64_MAX / 2;
  EXPECT_REFUSED(kOverflow, "overflow", Predict(Place(kModel, kRequest), rates));
}

}  // namespace
}  // namespace engine::plan
