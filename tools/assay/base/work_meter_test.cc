#include "tools/assay/base/work_meter.h"

#include <gmock/gmock.h>

#include <thread>

namespace assay::test {
namespace {

using testing::EndsWith;

class Meter : public testing::Test {
 protected:
  void FinishEach(int items, double seconds) {
    for (int i = 0; i < items; ++i) {
      now += seconds;
      meter.Finish();
    }
  }

  double now = 1000;
  WorkMeter meter{[this] { return now; }};
};

TEST_F(Meter, SaysNothingBeforeOrAfterTheWork) {
  EXPECT_EQ(meter.Text(), "");
  {
    const WorkMeter::Counting counting(meter, {"gate", 3});
    meter.SetActivity("building: make\n\033[2J");
    now += 125;
    EXPECT_EQ(meter.Text(), "[2 min 5 s] 0 of 3 gates: building: make  [2J");
  }
  EXPECT_EQ(meter.Text(), "");
}

TEST_F(Meter, TheEstimateLeavesOutTheBuildAndWhatWasReused) {
  const WorkMeter::Counting counting(meter, {"mutant", 1000});
  FinishEach(1, 3600);
  EXPECT_EQ(meter.Text(), "[1 h 0 min] 1 of 1000 mutants");
  FinishEach(9, 2);
  meter.Skip(690);
  EXPECT_EQ(meter.Text(), "[1 h 0 min] 700 of 1000 mutants, about 10 min left");
}

TEST_F(Meter, ItemsThatEndTogetherGiveNoEstimate) {
  const WorkMeter::Counting counting(meter, {"gate", 8});
  FinishEach(1, 50);
  FinishEach(3, 0.01);
  EXPECT_EQ(meter.Text(), "[50 s] 4 of 8 gates");
}

TEST_F(Meter, TheEstimateFollowsTheLatestPace) {
  const WorkMeter::Counting counting(meter, {"mutant", 500});
  FinishEach(300, 1);
  FinishEach(50, 30);
  EXPECT_THAT(meter.Text(), EndsWith("about 1 h 15 min left"));
}

TEST_F(Meter, TheEstimateCountsDownAndGrowsWhenAnItemIsLate) {
  const WorkMeter::Counting counting(meter, {"gate", 4});
  FinishEach(2, 20);
  EXPECT_THAT(meter.Text(), EndsWith("about 40 s left"));
  now += 16;
  EXPECT_THAT(meter.Text(), EndsWith("about 25 s left"));
  now += 564;
  EXPECT_THAT(meter.Text(), EndsWith("about 5 min left"));
  FinishEach(1, 0);
  now += 1000;
  EXPECT_THAT(meter.Text(), EndsWith("3 of 4 gates"));  // Nobody knows when a late last item will end.
}

TEST_F(Meter, AGuessedTotalIsDroppedOnceItIsReached) {
  const WorkMeter::Counting counting(meter, {.noun = "run", .total = 2, .is_guess = true});
  EXPECT_EQ(meter.Text(), "[0 s] 0 of about 2 runs");
  FinishEach(3, 5);
  EXPECT_EQ(meter.Text(), "[15 s] 3 runs");
}

TEST_F(Meter, ItNamesWhatStillRunsAndNotWhatStartedLast) {
  const WorkMeter::Counting counting(meter, {"gate", 2});
  meter.SetActivity("running slow");
  std::thread([this] {
    meter.SetActivity("running quick");
    meter.Finish();
  }).join();
  EXPECT_EQ(meter.Text(), "[0 s] 1 of 2 gates: running slow");
}

}  // namespace
}  // namespace assay::test
