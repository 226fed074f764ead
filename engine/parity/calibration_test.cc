#include "engine/parity/calibration.h"

#include <gtest/gtest.h>

#include "fixtures/opened.h"
#include "fixtures/refusal.h"

namespace engine {
namespace {

Comparison Measured(double difference, double cosine, double kl, std::uint64_t rerouted = 0, std::uint64_t slots = 0) {
  return {.positions = 1,
          .max_difference = difference,
          .min_cosine = cosine,
          .max_kl = kl,
          .slots = slots,
          .rerouted = rerouted};
}

Budget RowOf(const char* use, const std::vector<Comparison>& runs) {
  Calibration calibration(FindBudget(use));
  for (const Comparison& run : runs) calibration.Add(run);
  return calibration.Row("row", "runs");
}

// A device that gives one logit wrong.
class OffByOne : public Pass {
 public:
  explicit OffByOne(Pass& right) : right_(right) {}
  std::size_t batch() const override { return right_.batch(); }
  std::size_t context() const override { return 4; }
  void Run(const Batch& batch) override {
    right_.Run(batch);
    batch.logits.back() += 1;
  }

 private:
  Pass& right_;
};

TEST(Calibration, EachLimitIsTheWorstRunsWithAMargin) {
  EXPECT_EQ(RowOf("int8", {Measured(0.1, 0.99995, 0.00021, 0, 1000), Measured(0.2, 0.99999, 0.0001, 4, 1000),
                           Measured(0.1, 0.99999, 0.0001, 1, 1000)}),
            (Budget{"row", INFINITY, 0.9997, 0.002, 0.02,
                    "runs: difference 0.2, cosine 0.9999500, KL 0.00021, 0.4% rerouted"}));
  EXPECT_EQ(RowOf("float", {Measured(7.7e-6, 1, 0)}),
            (Budget{"row", 4e-5, -INFINITY, INFINITY, 0, "runs: difference 7.7e-06, cosine 1.0000000, KL 0"}));
}

TEST(Calibration, NoLimitIsLooserThanTheGeneralOneOrZero) {
  const Budget close = RowOf("int8", {Measured(1, 0.9991, 0.01, 4, 100)});
  EXPECT_EQ(close, (Budget{"row", INFINITY, 0.999, 0.015, 0.05, close.measurement}));
  EXPECT_EQ(RowOf("float", {Measured(9e-5, 1, 0)}).max_difference, 1e-4);
  const Budget exact = RowOf("int8", {Measured(0, 1, 0, 0, 1000)});
  EXPECT_EQ(exact, (Budget{"row", INFINITY, 0.9999994, 6e-7, 0.005, exact.measurement}));
}

TEST(Calibration, ARowForExpertsHoldsOnOtherWeights) {
  fixtures::ModelSpec spec = fixtures::FindModel("llama-moe");
  const auto backend = CpuBackend(1);
  Calibration calibration(FindBudget("int8"));
  for (const std::uint64_t seed : {100, 101}) {
    spec.seed = seed;
    const fixtures::Opened opened(BuildModel(spec));
    calibration.Measure(opened.model, *PassOn(opened.model, *backend), seed);
  }
  const Budget row = calibration.Row("row", "runs");
  EXPECT_GT(row.min_cosine, FindBudget("int8").min_cosine);
  EXPECT_LT(row.max_kl, FindBudget("int8").max_kl);

  const fixtures::Opened other(BuildModel(fixtures::FindModel("llama-moe")));
  const auto tokens = other.Tokens(32);
  const Outputs reference = Session(other.model, *ReferenceBackend()).Run(tokens);
  EXPECT_EQ(CompareRuns(Session(other.model, *backend), tokens, reference, row).breach, "");
}

TEST(Calibration, AWrongDeviceOrNoRunGivesNoRow) {
  const fixtures::Opened opened(BuildModel(fixtures::FindModel("llama-dense")));
  const auto backend = CpuBackend(1);
  const auto right = PassOn(opened.model, *backend);
  OffByOne wrong(*right);
  Calibration calibration(FindBudget("float"));
  EXPECT_REFUSED(kMissing, "nothing was measured", calibration.Row("row", ""));
  calibration.Measure(opened.model, wrong, 1);
  calibration.Add(Measured(1e-6, 1, 0));
  EXPECT_REFUSED(kGuardFailed, "row: a run is outside the budget for any engine: position 3",
                 calibration.Row("row", ""));
}

}  // namespace
}  // namespace engine
