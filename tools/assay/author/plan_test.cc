#include "tools/assay/author/plan.h"

#include <gmock/gmock.h>

#include "tools/assay/testing/fake_host.h"

namespace assay {
namespace {

using records::FailFirst;

// Both gates have passed, and have the change's test among their inputs.
class Proofs : public testing::Test {
 public:
  std::string ToProve(const std::vector<FailFirst>& proofs, const Gates& ran = {}) {
    const ChangeToProve change{.tests = {{"a_test.c"}}};
    std::string names;
    for (const Gate* gate : GatesToProve(host.context(), found, change, proofs, ran, host.gates())) {
      names += gate->name;
    }
    return names;
  }

  FailFirst OfA(Verdict verdict, std::int64_t after_passed) {
    return {
        .gate = "a", .verdict = verdict, .digest = host.DigestOf(*host.gates().front()), .after_passed = after_passed};
  }

  test::FakeHost host{"version = 1\n[defaults]\nrunner = 'gtest'\ncommand = 'test'\n[gate.a]\n[gate.b]\n"};
  Verification found{.statuses = {{.gate = "a", .status = Status::kFresh}, {.gate = "b", .status = Status::kCarried}}};
};

TEST_F(Proofs, OneIsTriedAgainOnlyIfItNeverReachedTheOldCodeOrIsOfOtherContent) {
  EXPECT_EQ(ToProve({OfA(Verdict::kFail, 3)}), "b");
  EXPECT_EQ(ToProve({OfA(Verdict::kNotMeasured, 3)}), "b");
  EXPECT_EQ(ToProve({OfA(Verdict::kNotMeasured, 0)}), "ab");
  EXPECT_EQ(ToProve({{.gate = "a", .verdict = Verdict::kPass, .digest = "older"}}), "ab");
}

TEST_F(Proofs, BesideAProvedGateOnlyThoseThatHaveJustRunAreTried) {
  EXPECT_EQ(ToProve({OfA(Verdict::kPass, 3)}), "");
  EXPECT_EQ(ToProve({OfA(Verdict::kPass, 3)}, host.gates()), "b");
}

TEST_F(Proofs, AGateThatFailsOrIsNotRequiredIsNotTried) {
  found.statuses = {{.gate = "a", .status = Status::kFailed}};
  EXPECT_EQ(ToProve({}), "");
}

}  // namespace
}  // namespace assay
