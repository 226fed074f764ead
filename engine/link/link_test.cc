#include "engine/link/link.h"

#include "fixtures/refusal.h"

namespace engine {
namespace {

using Words = std::vector<std::uint32_t>;

class LinkOfAnyLength : public testing::Test {
 protected:
  MemoryWire down_{4, 0};
  MemoryWire up_{4, 0};
  LinkEnd stage_{LinkEnd::Side::kStage, down_, up_, 0};
  LinkEnd tier_{LinkEnd::Side::kTier, up_, down_, 0};
  Words got_ = {9, 9};
};

TEST_F(LinkOfAnyLength, LeavesThePayloadAloneUntilOneComes) {
  EXPECT_FALSE(tier_.TryReceiveAny(got_));
  EXPECT_EQ(got_, (Words{9, 9}));
}

TEST_F(LinkOfAnyLength, GivesEachPayloadOnce) {
  for (const Words& sent : {Words{1, 2, 3}, Words{}, Words{4}}) {
    stage_.Send(sent);
    ASSERT_TRUE(tier_.TryReceiveAny(got_));
    EXPECT_EQ(got_, sent);
    EXPECT_FALSE(tier_.TryReceiveAny(got_));
    tier_.Send({});
    ASSERT_TRUE(stage_.TryReceiveAny(got_));
  }
}

TEST_F(LinkOfAnyLength, StaysBrokenWhileNothingComes) {
  EXPECT_REFUSED(kLinkBroken, "out of turn", tier_.Send({}));
  EXPECT_REFUSED(kLinkBroken, "out of turn", tier_.TryReceiveAny(got_));
}

}  // namespace
}  // namespace engine
