// One generated mutant against the gates: the likeliest killer first, and no further than the first kill.
#pragma once

#include "tools/assay/mutation/generated/candidates.h"

namespace assay {

// What the gates that have been tried so far say of one mutant.
struct SiteTrial {
  Trial trial{.outcome = records::Outcome::kNotReached, .reason = "no gate executes it"};
  std::string gate;
  std::vector<Trial> passes;  // Of each gate that passed with the mutant.

  // Takes in another gate's trial, and adds up the times. A kill outranks a gate that measured nothing, that outranks a
  // pass, and a pass outranks a gate that does not reach the site.
  void Add(const std::string& other_gate, const Trial& other);
  // Whether no other gate could change the outcome.
  bool settled() const;
  // For a survivor, in the sandbox of its passes. It goes no further than the first strict run that catches it.
  void RetryStrictly(MutantTester& tester, Sandbox& sandbox);
};

// For a gate that was not observed and reached nothing: only observation tells that from running an installed copy.
Trial MayRunAnotherCopy(const Gate& gate);

// Tries mutants against the gates that have passed on one build.
class SiteTester {
 public:
  SiteTester(MutantTester& tester, const MutantSettings& settings, bool rerun_whole)
      : tester_(tester), settings_(settings), rerun_whole_(rerun_whole) {}

  struct Ground {
    Sandbox* sandbox = nullptr;
    SwitchedBuild build;
    std::vector<BaselineCoverage> passing, failing;
  };

  // Nothing when it needs a build of its own: a run did not show that it was on, or it is in a constexpr function and
  // was not caught.
  std::optional<SiteTrial> Switched(const Ground& ground, const Site& site, Slot slot, const fs::path& logs);

  // With `edited` in the place of `original`, on top of the ground's build and with all of its mutants off.
  SiteTrial Rebuilt(const Ground& ground, const std::vector<const BaselineCoverage*>& gates, const Overlay& edited,
                    const Overlay& original, const fs::path& logs);

 private:
  Trial Test(Sandbox& sandbox, RunRequest with, RunRequest without, const TestGroup& group);

  MutantTester& tester_;
  const MutantSettings& settings_;
  const bool rerun_whole_;
  CandidateOrder order_;
};

}  // namespace assay
