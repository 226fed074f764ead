#include "tools/assay/nightly/partition.h"

#include <gmock/gmock.h>

#include <random>

namespace assay {
namespace {

using testing::ElementsAre;

TEST(Partition, NoShardIsAheadOfAnotherByMoreThanItsShortestItem) {
  std::mt19937 random(9);
  for (int round = 0; round < 200; ++round) {
    const std::int64_t shards = 1 + random() % 8;
    Strings items(random() % 40);
    Times times;
    for (std::size_t i = 0; i < items.size(); ++i) {
      times[items[i] = GateItem(std::to_string(i))] = 1 + random() % (2U << (random() % 20));
    }
    const std::vector<std::int64_t> owners = Partition(items, times, shards);
    std::vector<std::int64_t> loads(shards);
    for (std::size_t i = 0; i < items.size(); ++i) {
      loads.at(owners[i] - 1) += times[items[i]];
    }
    for (std::size_t i = 0; i < items.size(); ++i) {
      ASSERT_LE(loads[owners[i] - 1] - std::ranges::min(loads), times[items[i]]) << round;
    }
  }
}

TEST(Partition, ANewItemCountsAsTheMeanOfItsKind) {
  EXPECT_THAT(
      Partition({"gate a", "gate b", "mutant m", "mutant new"}, {{"gate a", 5}, {"gate b", 4}, {"mutant m", 6}}, 3),
      ElementsAre(3, 3, 1, 2));
}

TEST(Partition, ATimeIsTheMedianOfTheLanesLastFiveMeasurements) {
  RecordedTimes times("sm90", "");
  std::int64_t now_us = 0;
  const auto add = [&](const char* lane, Verdict verdict, double seconds) {
    times.Add(
        {lane, "", records::GateResult{.gate = "g", .verdict = verdict, .seconds = seconds, .finished_us = now_us++}});
  };
  for (const double seconds : {90, 90, 90, 1, 2, 3, 4, 500}) {
    add("sm90", Verdict::kPass, seconds);
  }
  for (int i = 0; i < 5; ++i) {
    add("sm80", Verdict::kPass, 70);
  }
  for (int i = 0; i < 5; ++i) {
    add("sm90", Verdict::kNotMeasured, 0);
  }
  EXPECT_EQ(times.Medians(), (Times{{"gate g", 3000}}));
}

}  // namespace
}  // namespace assay
