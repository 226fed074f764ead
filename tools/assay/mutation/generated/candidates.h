// The order in which a switched mutant meets gates and groups of tests: by the time that a kill is expected to take,
// going by what has killed the mutants near it.
#pragma once

#include "tools/assay/mutation/generated/coverage.h"
#include "tools/assay/mutation/generated/plan.h"

namespace assay {

struct Candidate {
  const BaselineCoverage* coverage;
  const TestGroup* group;

  bool whole() const { return group->tests.empty(); }
};

// Any worker may call it.
class CandidateOrder {
 public:
  // Groups only hasten a kill, so the whole of each gate that reaches the site comes too.
  std::vector<Candidate> For(const std::vector<BaselineCoverage>& gates, const Site& site, Slot slot);
  void Note(const Candidate& candidate, const Site& site, bool caught);

 private:
  struct Score {
    double tries = 0, kills = 0;
  };

  double ExpectedSeconds(const Candidate& candidate, const Site& site);
  std::vector<Candidate> GroupsWorthTrying(const BaselineCoverage& gate, const Site& site, Slot slot);

  std::mutex mutex_;
  std::map<std::pair<const TestGroup*, std::string>, Score> scores_;  // In a file, and in a function of it.
};

}  // namespace assay
