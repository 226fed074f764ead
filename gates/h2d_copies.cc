// Every path between the host and a card moves every byte to its place, as the copy probe checks it.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "gates/on_card.h"
#include "gates/support/probed.h"

namespace {

template <class R>
void ExpectRightBytes(const std::string& arm, std::size_t results) {
  // Not a multiple of the ring's buffers, and enough of them to go round it several times.
  const auto probed =
      gates::Probe<R>("h2d", {"--arm", arm, "--bytes", "5000008", "--threads", "3", "--chunk-bytes", "64KiB"});
  if (probed.exit_code == 3 && probed.out.empty()) GTEST_SKIP() << probed.err;
  ASSERT_EQ(probed.results.size(), results) << probed.err;
  for (const R& result : probed.results) {
    EXPECT_EQ(gates::Flaw(result), "") << result.arm;
    EXPECT_FALSE(result.card.empty() || result.driver.empty());
  }
}

TEST(H2dCopies, Plain) { ExpectRightBytes<records::H2dCopy>("pinned,pageable,registered,sustained", 4); }
TEST(H2dCopies, Staged) { ExpectRightBytes<records::H2dCopy>("staged", 1); }
TEST(H2dCopies, Readback) { ExpectRightBytes<records::H2dReadback>("readback", 3); }

using Ring = gates::OnCard;

TEST_F(Ring, TakesAnySizeToAnyPlaceWithNewBytesEachTime) {
  constexpr std::size_t kRoom = 3'000'000;
  const engine::cuda::Buffer target = card_->Allocate(kRoom);
  std::mt19937 random(7);
  for (const std::size_t threads : {1, 5}) {
    const auto ring = card_->MakeRing({threads, 4096});
    for (const std::size_t offset : {0, 1, 16}) {
      for (const std::size_t size : {0, 1, 15, 4096, 4097, 2'000'003}) {
        std::vector<std::byte> expected(kRoom), got(kRoom);
        const std::span source = std::span(expected).subspan(offset, size);
        std::ranges::generate(source, [&] { return static_cast<std::byte>(random()); });
        card_->Fill(target, 0);
        ring->Upload(source, target.Slice(offset, size));
        card_->Download(target, got);
        EXPECT_TRUE(got == expected) << threads << " threads, " << size << " bytes at " << offset;
      }
    }
  }
}

// Another program on the card spoils few rounds. Earlier rounds' rings stay, or the driver would hand their memory on.
TEST_F(Ring, TakesNoneOfTheCardsMemory) {
  const std::vector<std::byte> source(1'000'000);
  const engine::cuda::Buffer target = card_->Allocate(source.size());
  std::vector<std::unique_ptr<engine::cuda::Ring>> rings;
  std::uint64_t free = UINT64_MAX;
  for (int round = 0; round < 4 && card_->FreeBytes() < free; ++round) {
    free = card_->FreeBytes();
    for (int i = 0; i < 8; ++i) rings.emplace_back(card_->MakeRing({1, 4096}))->Upload(source, target);
  }
  EXPECT_GE(card_->FreeBytes(), free);
}

}  // namespace
