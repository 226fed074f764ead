// Claim: a full card, a short read and a broken link each give a named error, and leave nothing allocated or running.
#include <filesystem>

#include "engine/run/session.h"
#include "fixtures/refusal.h"
#include "gates/on_card.h"

namespace engine::spread {
namespace {

using fixtures::Opened;

// Adds `step` to the third generation: -1 repeats the last, and more than 0 skips some.
class FaultyWire : public MemoryWire {
 public:
  FaultyWire(std::size_t capacity, int step) : MemoryWire(capacity, 0), step_(step) {}
  void Publish(std::uint32_t generation) override { MemoryWire::Publish(generation + (generation == 3 ? step_ : 0)); }

 private:
  int step_;
};

class CardErrors : public gates::OnCard {
 protected:
  // The first run does not count, since the driver keeps some of what it takes. A leak shows in every later one, and
  // another program on the card in few.
  static void ExpectNoLeak(const std::function<void(const Cards&)>& body) {
    const auto entries = [](const char* folder) {
      return std::distance(std::filesystem::directory_iterator(folder), {});
    };
    const Cards cards = OpenCards(2);
    body(cards);
    const auto files = entries("/proc/self/fd"), threads = entries("/proc/self/task");
    std::uint64_t free = UINT64_MAX;
    for (int run = 0; run < 4 && cards[0]->FreeBytes() < free; ++run) {
      free = cards[0]->FreeBytes();
      body(cards);
    }
    EXPECT_GE(cards[0]->FreeBytes(), free);
    for (const auto& card : cards) EXPECT_EQ(card->AllocatedBytes(), 0U);
    EXPECT_LE(entries("/proc/self/fd"), files);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));  // A joined thread is listed a moment longer.
    EXPECT_LE(entries("/proc/self/task"), threads);
  }

  static CardPass Loaded(const Opened& opened, const fixtures::Shares& shares, const Cards& cards,
                         const Options& options) {
    return {opened.model, opened.inventory, RequestFor(opened.inventory, shares, 64, 4), cards, options};
  }

  // `faulty` is 0 for the wire to the tier, and 1 for the one back.
  static void ExpectBroken(int faulty, int step, const char* words) {
    const Opened opened(BuildModel(fixtures::FindModel("qwen3-moe")));
    ExpectNoLeak([&](const Cards& cards) {
      Options options = gates::SmallExchanges();
      if (step < 0) options.link.patience = std::chrono::milliseconds(1000);
      options.link.make_wire = [=, made = 0](std::size_t capacity) mutable {
        return std::make_unique<FaultyWire>(capacity, made++ == faulty ? step : 0);
      };
      CardPass pass = Loaded(opened, {"tier", 0, {1}}, cards, options);
      for (int call = 0; call < 2; ++call)
        EXPECT_REFUSED(kLinkBroken, words, Session(opened.model, pass).Run(opened.Tokens(9)));
    });
  }
};

TEST_F(CardErrors, ACardThatIsFull) {
  // A sparse file, whose one layer of experts is 864 GiB.
  const Opened opened(BuildModel(fixtures::ModelSpec{.architecture = "llama",
                                                     .layers = 1,
                                                     .hidden = 8192,
                                                     .experts = 4096,
                                                     .experts_used = 2,
                                                     .expert_width = 16384}));
  ExpectNoLeak([&](const Cards& cards) {
    const auto load = [&](std::uint64_t stage) {
      CardPass(opened.model, opened.inventory, {stage, {1024 * kGiB}}, cards);
    };
    EXPECT_REFUSED(kCuda, "stage: the experts of layer 0: 927712935936 bytes on card 0: cudaMalloc failed",
                   load(1024 * kGiB));
    EXPECT_REFUSED(kCuda, "tier 1: the experts of layer 0", load(256 * kMiB));
    EXPECT_REFUSED(kCuda, "out of memory", load(256 * kMiB));
  });
}

TEST_F(CardErrors, AShortRead) {
  ExpectNoLeak([](const Cards& cards) {
    const Opened opened(BuildModel(fixtures::FindModel("qwen3-moe")));
    CardPass pass = Loaded(opened, {"", 0.25, {0.25}, 0.25}, cards, gates::SmallExchanges());
    Session session(opened.model, pass);
    session.Run(opened.Tokens(3));
    std::filesystem::resize_file(opened.file.path(), opened.file.shards().front().bytes / 2);
    EXPECT_REFUSED(kTruncated, "a short read of " + opened.file.path(), session.Run(opened.Tokens(9)));
    EXPECT_REFUSED(kTruncated, "was truncated after it was opened", Loaded(opened, {"", 1, {0}}, cards, {}));
  });
}

TEST_F(CardErrors, ALinkThatSkipsAGeneration) {
  for (const int wire : {0, 1}) ExpectBroken(wire, 5, "tier 1: the link is broken: the generation went from 2 to 8");
}

TEST_F(CardErrors, ALinkThatFallsSilent) { ExpectBroken(1, -1, "tier 1: the link is broken: nothing came in 1000 ms"); }

}  // namespace
}  // namespace engine::spread
