#include "tools/assay/nightly/lane.h"

#include <gmock/gmock.h>

#include "tools/assay/testing/fake_host.h"

namespace assay::test {
namespace {

TEST(Lane, RunsItsGatesAndThenTheirMutantsAndReusesNothing) {
  FakeHost host("[gate.g]\ncommand = 't'\nrunner = 'plain'\n[gate.h]\ncommand = 't'\nrunner = 'plain'");
  host.respond = [](const RunRequest& request) { return request.overlay->empty() ? Passed() : Failed(); };
  LaneWork work{host.gates(), {{.name = "m", .gate = "g", .diff = "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+1\n"}}};
  work.KeepOnly({"gate g", "mutant m"});
  const TempFolder root;
  for (int night = 0; night < 2; ++night) {
    host.requests.clear();
    Strings items;
    RunLane(host.context(), root.path(), work, {.jobs = 1}, [&](const ItemResult& item, const std::string&) {
      items.push_back(fmt::format("{}: {}", ItemOf(item.result), Name(VerdictOf(item.result))));
    });
    EXPECT_THAT(items, testing::ElementsAre("gate g: pass", "mutant m: pass"));
    EXPECT_THAT(host.Runs(), testing::ElementsAre("without", "without", "with", "without", "without", "with alone"));
  }
}

}  // namespace
}  // namespace assay::test
