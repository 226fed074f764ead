// The baseline of a gate on one build: that it passes, how long it takes, and which of its tests reach which sites.
#pragma once

#include "tools/assay/mutation/generated/switch_file.h"
#include "tools/assay/mutation/tester.h"

namespace assay {

// A build that holds switches, or the tree as it is.
struct SwitchedBuild {
  std::shared_ptr<const Overlay> overlay = std::make_shared<const Overlay>();
  Slot slots = kFirstSlot;
  bool device = false;  // Some of its sites are in device code.

  // Runs `gate` with one slot chosen, and stops at the first test that fails.
  RunRequest Request(const Gate& gate, Slot chosen, bool arm, fs::path logs) const;
};

// Some tests that have passed without a mutant, and the sites that they reached.
struct TestGroup {
  Strings tests;  // Empty for the whole gate.
  double seconds = 0;
  MutantSwitchFile reached;
};

struct BaselineCoverage {
  const Gate* gate = nullptr;
  std::string problem;  // Why it does not pass; empty when it does.
  fs::path log;
  Strings passed_tests;
  TestGroup whole;
  // Only where each test has its own process. Elsewhere a test may act differently when the others are left out, and
  // a failure in a group would not show that the gate fails.
  std::vector<TestGroup> groups;
  bool is_observed = true;

  bool on_cards() const { return gate->needs.gpus != 0; }
};

BaselineCoverage MeasureCoverage(MutantTester& tester, Sandbox& sandbox, const SwitchedBuild& build, const Gate& gate);
// Fills in the groups, where they are worth their cost.
void MeasureGroups(MutantTester& tester, Sandbox& sandbox, const SwitchedBuild& build, BaselineCoverage& coverage);

}  // namespace assay
