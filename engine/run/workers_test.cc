#include "engine/run/workers.h"

#include <sched.h>

#include <chrono>
#include <latch>
#include <mutex>
#include <set>
#include <thread>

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

TEST(Workers, WakeUpForAJobAfterAPause) {
  Workers workers(2);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // Far longer than they stay awake.
  std::mutex mutex;
  std::set<std::thread::id> threads;
  std::latch together(2);
  workers.ForEach(2, [&](std::size_t) {
    together.arrive_and_wait();
    const std::scoped_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
  });
  EXPECT_EQ(threads.size(), 2U);
}

TEST(Workers, TheCallerCountsAsOneOfThem) {
  Workers workers(1);
  const std::thread::id caller = std::this_thread::get_id();
  workers.ForEach(10, [&](std::size_t) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));  // Time for another thread to take an item.
  });
}

TEST(Workers, AsManyAreAvailableAsTheProcessMayUse) {
  cpu_set_t allowed;
  ASSERT_EQ(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
  EXPECT_EQ(AvailableThreads(), static_cast<std::size_t>(CPU_COUNT(&allowed)));
}

}  // namespace
}  // namespace engine
