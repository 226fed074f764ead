// A real GoogleTest binary with every way of ending a test. The tests of the harness pick among them by a filter.
#include <gtest/gtest.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace {

TEST(Good, One) { EXPECT_EQ(1 + 1, 2); }
TEST(Good, Two) { EXPECT_EQ(2 + 2, 4); }
TEST(Bad, Fails) { EXPECT_EQ(1 + 1, 3); }
TEST(Bad, Crashes) { std::raise(SIGKILL); }
TEST(Bad, ExitsWithZero) { std::exit(0); }
TEST(Shy, Skips) { GTEST_SKIP() << "no second card"; }
TEST(Shy, DISABLED_Off) { FAIL(); }
TEST(Shy, PrintsSkip) { std::puts("SKIP: no model"); }

TEST(Shy, PrintsSkipLate) {
  for (int i = 0; i < 200; ++i) {
    std::puts("a line that fills the first kilobyte");
  }
  std::puts("SKIP: no model");
}

TEST(Flaky, FailsOnce) {
  const bool first = std::fopen("flaky.mark", "r") == nullptr;
  std::fclose(std::fopen("flaky.mark", "w"));
  EXPECT_FALSE(first);
}

class Card : public testing::Environment {
  void SetUp() override {
    if (std::getenv("SAMPLE_NO_CARD") != nullptr) {
      GTEST_SKIP() << "no card";
    }
  }
};
const testing::Environment* const kCard = testing::AddGlobalTestEnvironment(new Card);

}  // namespace
