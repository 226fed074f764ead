// Claim: every word of a span arrives, in order and before its generation, across the generation's wrap.
#include <thread>

#include "engine/link/link.h"
#include "fixtures/refusal.h"
#include "gates/goldens.h"

namespace engine {
namespace {

using namespace std::chrono_literals;
using Side = LinkEnd::Side;
using Words = std::vector<std::uint32_t>;

const gates::Emits<records::ExactCheck> kEmits;

constexpr std::size_t kSpan = 64;
constexpr std::uint32_t kNearWrap = UINT32_MAX - 2;

// No word is 0, and none is found at another place or in another message.
Words Message(std::uint32_t number) {
  Words words(kSpan);
  for (std::uint32_t i = 0; i < kSpan; ++i) words[i] = (number * kSpan + i + 1) * 2654435761U;
  return words;
}

// Lets the other end look after every single store, which is all that any schedule of two threads could show it.
class WatchedWire : public MemoryWire {
 public:
  WatchedWire() : MemoryWire(kSpan + 1, kNearWrap) {}

  void Put(std::size_t offset, std::span<const std::uint32_t> words) override {
    for (std::size_t i = 0; i < words.size(); ++i) {
      MemoryWire::Put(offset + i, words.subspan(i, 1));
      look();
    }
  }
  void Publish(std::uint32_t generation) override {
    MemoryWire::Publish(generation);
    look();
  }

  std::function<void()> look = [] {};
};

class LinkRelay : public testing::Test {
 protected:
  WatchedWire down_;
  WatchedWire up_;
  LinkEnd stage_{Side::kStage, down_, up_, kNearWrap};
  LinkEnd tier_{Side::kTier, up_, down_, kNearWrap};
  Words got_ = Words(kSpan);
};

TEST_F(LinkRelay, EveryWordArrivesAcrossTheWrap) {
  gates::Tally tally("64-word spans", "what was sent");
  for (std::uint32_t number = 0; number < 12; ++number) {
    (number % 2 == 0 ? stage_ : tier_).Send(Message(number));
    ASSERT_TRUE((number % 2 == 0 ? tier_ : stage_).TryReceive(got_));
    tally.Expect(got_, Message(number), "message " + std::to_string(number));
  }
  EXPECT_EQ(down_.Generation(), 3U);
}

TEST_F(LinkRelay, NoGenerationIsSeenBeforeItsPayload) {
  std::vector<Words> seen;
  down_.look = [&] {
    if (tier_.TryReceive(got_)) seen.push_back(got_);
  };
  for (std::uint32_t number = 0; number < 6; ++number) {
    seen.clear();
    stage_.Send(Message(number));
    ASSERT_EQ(seen, std::vector<Words>{Message(number)});
    tier_.Send({});
    ASSERT_TRUE(stage_.TryReceive({}));
  }
}

TEST_F(LinkRelay, ARepeatIsNotProgress) {
  stage_.Send(Message(1));
  EXPECT_TRUE(tier_.TryReceive(got_));
  got_ = Message(2);
  EXPECT_FALSE(tier_.TryReceive(got_));
  EXPECT_EQ(got_, Message(2));
}

TEST_F(LinkRelay, AnyOtherStepBreaksTheLinkForGood) {
  for (const std::uint32_t step : {2U, 3U, 0x80000000U, UINT32_MAX}) {
    LinkEnd tier(Side::kTier, up_, down_, kNearWrap);
    const std::string reason = fmt::format("broken: the generation went from 4294967293 to {}", kNearWrap + step);
    down_.Publish(kNearWrap + step);
    EXPECT_REFUSED(kLinkBroken, reason, tier.TryReceive(got_));
    down_.Publish(kNearWrap);
    EXPECT_REFUSED(kLinkBroken, reason, tier.TryReceive(got_));
    EXPECT_REFUSED(kLinkBroken, reason, tier.Send(got_));
  }
}

TEST_F(LinkRelay, MisuseAndSilenceAreRefusedByName) {
  EXPECT_REFUSED(kOverLimit, "65 words", stage_.Send(Words(kSpan + 1)));
  stage_.Send(Words(3));
  EXPECT_REFUSED(kLinkBroken, "3 words came where 64", tier_.TryReceive(got_));
  EXPECT_REFUSED(kLinkBroken, "nothing came in 1 ms", stage_.Receive(got_, 1ms));
  EXPECT_REFUSED(kLinkBroken, "a send out of turn", LinkEnd(Side::kTier, up_, down_, 0).Send(got_));
  EXPECT_REFUSED(kLinkBroken, "sent out of turn", LinkEnd(Side::kStage, up_, down_, kNearWrap).TryReceive(got_));
}

TEST(LinkThreads, TwoThreadsRelayAcrossTheWrap) {
  constexpr std::uint32_t kRounds = 400;
  constexpr std::uint32_t kStart = UINT32_MAX - kRounds / 2;
  MemoryWire down(kSpan + 1, kStart);
  MemoryWire up(kSpan + 1, kStart);
  const std::jthread echo([&] {
    LinkEnd tier(Side::kTier, up, down, kStart);
    Words words(kSpan);
    EXPECT_NO_THROW(for (std::uint32_t round = 0; round < kRounds; ++round) {
      tier.Receive(words, 10s);
      for (std::uint32_t& word : words) word = ~word;
      tier.Send(words);
    });
  });
  gates::Tally tally("64-word spans, there and back", "what was sent");
  LinkEnd stage(Side::kStage, down, up, kStart);
  Words reply(kSpan);
  for (std::uint32_t round = 0; round < kRounds; ++round) {
    stage.Send(Message(round));
    stage.Receive(reply, 10s);
    for (std::uint32_t& word : reply) word = ~word;
    tally.Expect(reply, Message(round), "round " + std::to_string(round));
  }
}

}  // namespace
}  // namespace engine
