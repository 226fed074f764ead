#include "tools/assay/remote/calls.h"

#include <gmock/gmock.h>

#include <random>

namespace assay {
namespace {

RunResult SomeResult() {
  return {.stage = RunResult::Stage::kRan,
          .judgement = {.verdict = Verdict::kFail,
                        .failed = 1,
                        .tests = {{.test = std::string("a\0b", 3), .seconds = 0.25}}},
          .key = {.digest = "d", .reads = {{.path = "p"}}},
          .finished = Finished{{.code = -1, .lost = true}}};
}

TEST(Wire, AResultArrivesAsItLeft) {
  const auto arrived = FromWire<RunResult>(ToWire(SomeResult()));
  EXPECT_EQ(arrived.judgement.verdict, Verdict::kFail);
  EXPECT_EQ(arrived.judgement.tests.at(0).test, std::string("a\0b", 3));
  EXPECT_EQ(arrived.judgement.tests.at(0).seconds, 0.25);
  EXPECT_EQ(arrived.key.Hash(), SomeResult().key.Hash());
  EXPECT_EQ(arrived.finished.value().ending.code, -1);
}

TEST(Wire, NoPartOfAMessagePassesForTheWhole) {
  const std::string whole = ToWire(SomeResult());
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THROW(FromWire<RunResult>(whole.substr(0, size)), NotMeasured) << size;
  }
}

TEST(Listings, ChangesTurnOneIntoAnother) {
  std::mt19937 random(1);
  const auto any_listing = [&] {
    Listing listing;
    for (int left = 6; left > 0; --left) {
      listing[std::to_string(random() % 8)] = {kModeFile, std::to_string(random() % 2), random() % 2 ? kModeFile : 0};
    }
    return listing;
  };
  for (int round = 0; round < 200; ++round) {
    Listing before = any_listing();
    const Listing after = any_listing();
    Apply(FromWire<ListingChanges>(ToWire(ChangesBetween(before, after))), before);
    EXPECT_TRUE(before == after) << round;
    EXPECT_TRUE(ChangesBetween(before, after).empty());
  }
}

}  // namespace
}  // namespace assay
