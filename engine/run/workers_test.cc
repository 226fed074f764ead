#include "engine/run/workers.h"

#include <latch>

#include "fixtures/refusal.h"

namespace engine {
namespace {

TEST(Workers, DoEachItemOnce) {
  Workers workers(4);
  for (std::size_t count = 0; count < 200; ++count) {
    std::vector<int> calls(count);
    workers.ForEach(count, [&](std::size_t item) { ++calls.at(item); });
    ASSERT_EQ(calls, std::vector<int>(count, 1));
  }
}

TEST(Workers, AllTakePartAndTheirErrorsReachTheCaller) {
  Workers workers(3);
  std::latch together(3);
  EXPECT_REFUSED(kIo, "item 1", workers.ForEach(3, [&](std::size_t item) {
    together.arrive_and_wait();
    if (item == 1) Refuse(Fault::kIo, "item {}", item);
  }));
  std::atomic<int> calls = 0;
  workers.ForEach(10, [&](std::size_t) { ++calls; });
  EXPECT_EQ(calls, 10);
}

}  // namespace
}  // namespace engine
