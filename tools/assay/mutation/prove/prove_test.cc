#include "tools/assay/mutation/prove/prove.h"

#include <gmock/gmock.h>

#include "tools/assay/testing/fake_host.h"

namespace assay::test {
namespace {

using testing::HasSubstr;

// The first run is the baseline, on the new code.
std::string Proof(std::deque<RunResult> script) {
  FakeHost host("[gate.g]\ncommand = 't'\nrunner = 'gtest'");
  host.script = std::move(script);
  const ChangeToProve change{"base", {{"a_test.c"}}, [] { return Overlay{{"a.c", OverlayFile()}}; }};
  const records::FailFirst proof = Prove(host.context(), change, host.gates(), false).at(0);
  EXPECT_TRUE(host.script.empty());
  EXPECT_EQ(host.context().store.FindFailFirst(proof.digest).value().verdict, proof.verdict);
  return fmt::format("{}: {}", Name(proof.verdict), proof.reason);
}

TEST(ProvePolicy, ARepeatedFailureOnTheOldCodeIsAProofWithTheWholeRunsCounts) {
  EXPECT_EQ(Proof({Passed({"a", "b"}), Failed({"a"}, {"b"}), Passed({"a"}), Passed({"a"}), Failed({"a"})}),
            "pass: before: 1 failed, 1 passed; after: 2 passed");
}

TEST(ProvePolicy, AChanceFailureOnTheOldCodeIsNoProof) {
  const RunResult pass = Passed({"a"});
  EXPECT_EQ(Proof({pass, Failed({"a"}), pass, pass, pass, pass, pass, pass, pass}),
            "fail: before: 0 failed, 1 passed; after: 1 passed; the tests pass without the change");
}

TEST(ProvePolicy, AnOutageIsNoProof) {
  EXPECT_THAT(Proof({Passed({"a"}), Failed({"a"}), Failed({"a"}), Failed({"a"})}), HasSubstr("not_measured: "));
}

TEST(ProvePolicy, BothSidesMustRunTheTest) {
  EXPECT_THAT(Proof({Passed({"a", "new"}), Passed({"a"})}), HasSubstr("new did not run on the old code"));
  EXPECT_THAT(Proof({Passed({"a"}), Failed({"old"}), Passed(), Passed({"a"}), Passed({"a"}), Failed({"old"})}),
              HasSubstr("old did not run on the new code"));
  EXPECT_THAT(Proof({Failed()}), HasSubstr("fail: the gate does not pass with the change"));
}

}  // namespace
}  // namespace assay::test
