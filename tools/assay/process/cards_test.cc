#include "tools/assay/process/cards.h"

#include <gmock/gmock.h>

namespace assay {
namespace {

using measure::CardInfo;
using testing::ElementsAre;
using testing::HasSubstr;

CardInfo Whole(const std::string& index, const std::string& uuid, const std::string& name, std::int64_t gigabytes) {
  return {index, uuid, name, "580.65", "8.9", gigabytes << 30, uuid};
}

CardInfo Instance(const std::string& uuid, std::int64_t gigabytes) {
  return {"0", uuid, "H100", "580.65", "9.0", gigabytes << 30, "GPU-h", fmt::format("{}gb", gigabytes)};
}

const std::vector<CardInfo> kWorkstation = {Whole("0", "GPU-aa", "T400", 4), Whole("1", "GPU-ab", "RTX 4090", 24)};
const std::vector<CardInfo> kTwins = {Whole("0", "GPU-aa", "L4", 24), Whole("1", "GPU-ab", "L4", 24)};
const std::vector<CardInfo> kDivided = {Instance("MIG-x", 10), Instance("MIG-y", 40)};

// The eligible cards' UUIDs, or why there are too few.
std::string Offered(const std::vector<CardInfo>& listed, const Env& env, const CardNeeds& needs = {.gpus = 1}) {
  try {
    Strings uuids;
    for (const Card& card : ArrangeCards(listed, env).Eligible(needs)) {
      uuids.push_back(card.uuid);
    }
    return Join(uuids, " ");
  } catch (const NotMeasured& error) {
    return error.what();
  }
}

Env Visible(const std::string& list) { return {{"CUDA_VISIBLE_DEVICES", list}}; }

TEST(CardOrder, TheLargestCardComesFirstUnlessTheUserGivesAnOrder) {
  EXPECT_EQ(Offered(kWorkstation, {}), "GPU-ab GPU-aa");
  EXPECT_EQ(Offered(kWorkstation, {{"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}}), "GPU-aa GPU-ab");
  EXPECT_EQ(Offered(kWorkstation, Visible("GPU-aa, GPU-ab")), "GPU-aa GPU-ab");
  EXPECT_EQ(Offered(kTwins, {}), "GPU-aa GPU-ab");
  EXPECT_EQ(Offered(kTwins, Visible("1,0")), "GPU-ab GPU-aa");
}

TEST(CardOrder, AnIndexAmongUnlikeCardsNeedsTheOrderToBeKnown) {
  EXPECT_THAT(Offered(kWorkstation, Visible("0")), HasSubstr("set CUDA_DEVICE_ORDER=PCI_BUS_ID"));
  EXPECT_THAT(Offered(kWorkstation, {{"CUDA_VISIBLE_DEVICES", "1"}, {"CUDA_DEVICE_ORDER", "FASTEST_FIRST"}}),
              HasSubstr("GPU-ab (RTX 4090)"));
  EXPECT_EQ(Offered(kWorkstation, {{"CUDA_VISIBLE_DEVICES", "0"}, {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}}), "GPU-aa");
  EXPECT_EQ(Offered(kWorkstation, Visible("0,1")), "GPU-ab GPU-aa");
}

TEST(CardOrder, TheListEndsAtAnItemThatNamesNoSingleCard) {
  EXPECT_EQ(Offered(kTwins, Visible("1,-1,0")), "GPU-ab");
  EXPECT_EQ(Offered(kTwins, Visible("0,0")), "GPU-aa");
  EXPECT_EQ(Offered(kTwins, Visible("GPU-a")), "no card: CUDA_VISIBLE_DEVICES is 'GPU-a'");
  EXPECT_EQ(Offered(kWorkstation, Visible("-1")), "no card: CUDA_VISIBLE_DEVICES is '-1'");
}

TEST(MigInstances, AreNamedByUuidAndTheirCardStandsForItsFirst) {
  EXPECT_EQ(Offered(kDivided, Visible("MIG-y")), "MIG-y");
  EXPECT_EQ(Offered(kDivided, Visible("0")), "MIG-x");
  EXPECT_EQ(Offered(kDivided, Visible("GPU-h")), "MIG-x");
}

TEST(MigInstances, HaveTheirOwnMemoryAndServeNoGateOfSeveralCards) {
  const CardNeeds large{.gpus = 1, .min_memory = std::int64_t{20} << 30};
  EXPECT_EQ(Offered(kDivided, {}, large), "MIG-y");
  EXPECT_THAT(Offered(kDivided, Visible("MIG-x"), large), HasSubstr("has H100 MIG 10gb (compute 9.0, 10.0 GiB)"));
  EXPECT_THAT(Offered(kDivided, {}, {.gpus = 2}), HasSubstr("needs 2 whole cards"));
}

TEST(CardList, KeepsTheCardsThatAreNotVisibleForTheLease) {
  std::vector<bool> visible;
  for (const Card& card : ArrangeCards(kTwins, Visible("1")).cards) {
    visible.push_back(card.visible);
  }
  EXPECT_THAT(visible, ElementsAre(true, false));
}

}  // namespace
}  // namespace assay
