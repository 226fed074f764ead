// Every path between the host and a card moves every byte to its place, as the copy probe checks it.
#include <gtest/gtest.h>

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

}  // namespace
