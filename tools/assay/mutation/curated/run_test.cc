#include "tools/assay/mutation/curated/run.h"

#include <gmock/gmock.h>

#include "tools/assay/testing/fake_host.h"

namespace assay::test {
namespace {

using records::MutantResult;
using testing::ElementsAre;
using testing::IsEmpty;

class Curated : public testing::Test {
 protected:
  Curated() {
    host.card = "H100";
    host.respond = [](const RunRequest& request) {
      return request.overlay->contains("a.c") ? Failed({"a"}, {"b"}) : Passed({"a", "b"});
    };
  }

  MutantResult Try(bool fresh = false, const std::optional<OldTests>& old_tests = {}) {
    host.requests.clear();
    std::vector<MutantResult> results;
    Campaign campaign(host.context(), {.fresh = fresh}, [&](const MutantResult& result) { results.push_back(result); });
    RunCurated(campaign, {mutant}, old_tests);
    EXPECT_EQ(results.size(), 1U);
    return results.at(0);
  }

  FakeHost host{"[gate.g]\ncommand = 't'\nrunner = 'plain'\ngpus = 1"};
  CuratedMutant mutant{{.name = "m", .id = "1", .gate = "g"}, {{{"a.c", OverlayFile()}}}};
};

TEST_F(Curated, AKillIsReusedWhileItsKeyIsTheSame) {
  EXPECT_EQ(Name(Try().outcome), "killed");
  EXPECT_TRUE(Try().reused);
  EXPECT_THAT(host.Runs(), IsEmpty());
  EXPECT_FALSE(Try(true).reused);
  host.card = "H200";
  EXPECT_FALSE(Try().reused);
  mutant.patch.id = "2";
  EXPECT_FALSE(Try().reused);
}

TEST_F(Curated, AKillsLineThatNamesNoTestOrARemovedOneIsExplained) {
  mutant.patch.kills = {"c"};
  EXPECT_THAT(Try(true).reason, testing::HasSubstr("the gate has no test named c"));
  mutant.patch.kills = {"b"};
  EXPECT_EQ(Try(true).reason.find("has no test"), std::string::npos);
  host.script = {Passed({"a", "b"}), Passed({"a"})};
  EXPECT_EQ(Try(true).reason, "the gate passed despite the defect; the patch also removes the test b");
}

TEST_F(Curated, EachMutantIsCountedOnTheMeter) {
  Strings shown;
  Campaign campaign(host.context(), {.fresh = true},
                    [&](const MutantResult&) { shown.push_back(host.context().meter->Text()); });
  RunCurated(campaign, {mutant, mutant});
  EXPECT_THAT(shown, ElementsAre(testing::HasSubstr("] 0 of 2 mutants"), testing::HasSubstr("] 1 of 2 mutants")));
}

TEST_F(Curated, WhatWasNotTriedIsNotReused) {
  host.script = {Passed(), Unbuilt()};
  EXPECT_EQ(Name(Try().outcome), "not_built");
  EXPECT_EQ(Name(Try().outcome), "killed");
}

TEST_F(Curated, NothingRunsWithoutACardAnAppliedPatchOrAPassingBaseline) {
  host.script = {Failed()};
  EXPECT_EQ(Name(Try().outcome), "not_measured");
  EXPECT_THAT(host.Runs(), ElementsAre("without"));
  host.card.clear();
  EXPECT_EQ(Try().reason, "no card");
  mutant.applied.problem = "rotted";
  EXPECT_EQ(Name(Try().outcome), "not_applied");
  EXPECT_THAT(host.Runs(), IsEmpty());
}

TEST_F(Curated, TheNamedTestsMustBeAmongTheKillers) {
  mutant.patch.kills = {"b"};
  EXPECT_EQ(Name(Try().outcome), "wrong_reason");
  EXPECT_THAT(Unproven(host.context().store, "g").value().tests, ElementsAre("b"));
}

TEST_F(Curated, ARunThatThrowsHidesTheEarlierKill) {
  const MutantResult killed = Try();
  host.script = {Passed()};
  host.respond = [](const RunRequest&) -> RunResult { throw Refused("no space"); };
  EXPECT_THROW(Try(true), Refused);
  EXPECT_EQ(Name(host.context().store.FindMutant(killed).value().outcome), "not_measured");
}

TEST_F(Curated, OldTestsAreTriedOnTopOfAReusedKill) {
  Try();
  host.script = {Passed(), Passed()};
  const OldTests old_tests{"commit", {{"a_test.c", OverlayFile()}}};
  EXPECT_EQ(Try(false, old_tests).old_tests_outcome, "survived");
  EXPECT_EQ(host.requests.at(1).overlay->size(), 2U);
  EXPECT_EQ(Try(false, old_tests).old_tests_outcome, "survived");
  EXPECT_THAT(host.Runs(), IsEmpty());
}

}  // namespace
}  // namespace assay::test
