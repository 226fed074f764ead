#include "probes/measure/pcie.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace measure {
namespace {

TEST(Pcie, ARateIsTheLanesTransfersLessTheirCoding) {
  EXPECT_DOUBLE_EQ(LinkGbPerS("gen 1 x1"), 0.25);
  EXPECT_DOUBLE_EQ(LinkGbPerS("gen 2 x16"), 8);
  EXPECT_NEAR(LinkGbPerS("gen 3 x4"), 3.938, 0.001);
  EXPECT_NEAR(LinkGbPerS("gen 4 x16"), 31.508, 0.001);
  EXPECT_NEAR(LinkGbPerS("gen 5 x16"), 63.015, 0.001);
  EXPECT_DOUBLE_EQ(LinkGbPerS("gen 6 x16"), 121);
  for (const char* unknown : {"", "gen [N/A] x[N/A]", "gen 5 x[N/A]", "gen 0 x16", "gen 7 x16", "gen 5 x0"}) {
    EXPECT_TRUE(std::isnan(LinkGbPerS(unknown))) << unknown;
  }
}

TEST(Pcie, OnlyALinkThatCouldCarryTheCopiesIsNamed) {
  const auto link = [](const std::vector<std::string>& seen, double rate) { return LinkThatCarried(seen, rate).link; };
  EXPECT_EQ(link({"gen 1 x16", "gen 5 x16"}, 3), "gen 5 x16");
  EXPECT_EQ(link({"gen 5 x16", "gen 1 x16"}, 3), "gen 5 x16");
  EXPECT_EQ(link({"gen [N/A] x[N/A]", "gen 4 x16"}, 25), "gen 4 x16");
  EXPECT_EQ(link({"gen 1 x16", "gen 1 x16"}, 25), "");
  EXPECT_TRUE(std::isnan(LinkThatCarried({}, 25).gb_per_s));
}

}  // namespace
}  // namespace measure
