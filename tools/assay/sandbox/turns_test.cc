#include "tools/assay/sandbox/turns.h"

#include <gmock/gmock.h>

#include <atomic>
#include <latch>
#include <random>
#include <thread>

#include "tools/assay/base/parallel.h"

namespace assay {
namespace {

using testing::ElementsAre;

class Turns : public testing::Test {
 protected:
  // They go on until `may_end` is counted down.
  void StartRunsBeside(int count) {
    for (int i = 0; i < count; ++i) {
      threads.emplace_back([&] {
        turns.Beside([&] {
          ++started;
          may_end.wait();
        });
      });
    }
    while (started < count) {
      std::this_thread::yield();
    }
  }

  void AskToBeAlone() {
    const int before = turns.WaitingToBeAlone();
    threads.emplace_back([&] { turns.Alone([&] { order.emplace_back("alone"); }); });
    while (turns.WaitingToBeAlone() == before) {
      std::this_thread::yield();
    }
  }

  void Finish() {
    may_end.count_down();
    threads.clear();
  }

  RunTurns turns;
  std::atomic<int> started = 0;
  std::latch may_end{1};
  std::vector<std::string> order;
  std::vector<std::jthread> threads;
};

TEST_F(Turns, OneRunThatWaitsDoesNotHoldUpMany) {
  StartRunsBeside(3);
  AskToBeAlone();
  turns.Beside([&] { order.emplace_back("beside"); });
  Finish();
  EXPECT_THAT(order, ElementsAre("beside", "alone"));
}

TEST_F(Turns, WhenEnoughWaitTheyAllGoFirst) {
  StartRunsBeside(3);
  AskToBeAlone();
  AskToBeAlone();
  threads.emplace_back([&] { turns.Beside([&] { order.emplace_back("beside"); }); });
  Finish();
  EXPECT_THAT(order, ElementsAre("alone", "alone", "beside"));
}

TEST_F(Turns, ARunThatThrowsEndsItsTurn) {
  const auto fail = [] { throw std::runtime_error("failed"); };
  EXPECT_THROW(turns.Alone(fail), std::runtime_error);
  EXPECT_THROW(turns.Beside(fail), std::runtime_error);
  turns.Alone([&] { order.emplace_back("alone"); });
  EXPECT_THAT(order, ElementsAre("alone"));
}

TEST_F(Turns, NothingRunsBesideARunThatIsAlone) {
  std::atomic<int> running = 0, disturbed = 0;
  ParallelFor(2000, 12, [&](std::size_t seed, int /*worker*/) {
    const bool alone = std::mt19937(seed)() % 5 == 0;
    const auto run = [&] {
      const bool first = running++ == 0;
      std::this_thread::yield();
      const bool last = --running == 0;
      disturbed += alone && !(first && last) ? 1 : 0;
    };
    alone ? turns.Alone(run) : turns.Beside(run);
  });
  EXPECT_EQ(disturbed, 0);
}

}  // namespace
}  // namespace assay
