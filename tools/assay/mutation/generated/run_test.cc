#include "tools/assay/mutation/generated/run.h"

#include <gmock/gmock.h>

#include "tools/assay/testing/fake_host.h"

namespace assay::test {
namespace {

using records::MutantResult;
using testing::ElementsAre;

// One site, `a + b`, against the gates g and h. They share a build.
class Generated : public testing::Test {
 protected:
  Generated() {
    plan.files.try_emplace("a.c", records::MutantSource{"a.c"}, "a + b\n");
    plan.sites = {{"m", "a.c", 1, 0, 5, "arithmetic", "a - b"}};
    host.respond = [this](const RunRequest& request) {
      MutantSwitchFile file = MutantSwitchFile::Parse(request.shared_file.value().bytes, kFirstSlot + 1);
      const Slot chosen = file.words.front();
      const bool reached = Has(reaching, request.gate->name);
      if (reached && (chosen == kCountAll || (chosen == kFirstSlot && switch_works))) {
        file.words.back() = 1;
      }
      const bool built_in = Contains(request.overlay->at("a.c")->bytes, "a - b\n");
      const bool fails = reached && request.gate->name == killer && (chosen == kFirstSlot || built_in);
      RunResult result = fails ? Failed() : Passed();
      result.shared_file = file.Bytes();
      result.build_seconds = 1;
      chosen_slots.push_back(chosen);
      return result;
    };
  }

  MutantResult Try() {
    MutantResult only;
    Campaign campaign(host.context(), {}, [&](const MutantResult& result) { only = result; });
    RunGenerated(campaign, plan, host.gates(), {});
    return only;
  }

  FakeHost host{
      "[build]\ncommand = 'make'\n[gate.g]\ncommand = 'g'\nrunner = 'plain'\n[gate.h]\ncommand = 'h'\nrunner = "
      "'plain'"};
  Plan plan;
  Strings reaching = {"g", "h"};
  std::string killer;
  bool switch_works = true;
  std::vector<Slot> chosen_slots;
};

TEST_F(Generated, AKillIsCheckedWithTheSwitchOffAndIsThenReused) {
  killer = "h";
  reaching = {"h"};
  const MutantResult result = Try();
  EXPECT_EQ(Name(result.outcome), "killed");
  EXPECT_EQ(result.gate, "h");
  EXPECT_EQ(result.build_seconds, 0);
  EXPECT_TRUE(Try().reused);
  EXPECT_THAT(chosen_slots, ElementsAre(kCountAll, kCountAll, kFirstSlot, kAllOff, kAllOff, kFirstSlot));
}

TEST_F(Generated, ASurvivorHasPassedEveryGateThatReachesIt) {
  EXPECT_EQ(Name(Try().outcome), "survived");
  EXPECT_THAT(chosen_slots, ElementsAre(kCountAll, kCountAll, kFirstSlot, kFirstSlot));
}

TEST_F(Generated, ASiteThatNoGateReachesIsNotRun) {
  reaching.clear();
  EXPECT_EQ(Name(Try().outcome), "not_reached");
  EXPECT_EQ(chosen_slots.size(), 2U);
}

TEST_F(Generated, AFailureThatDidNotExecuteTheSiteIsTriedWithABuildOfItsOwn) {
  killer = "g";
  switch_works = false;
  const MutantResult result = Try();
  EXPECT_EQ(Name(result.outcome), "killed");
  EXPECT_GT(result.build_seconds, 0);
}

}  // namespace
}  // namespace assay::test
