// How likely each commit is to be the first bad one, given every run so far.
//
// An *explanation* says where the failure starts. It is the index of a commit, which is then bad with all that descend
// from it. The good end stands for a failure that every commit has, and the index after the last for one that none has.
// Good commits fail at one unknown rate and bad ones at a higher one. Bayes' rule weighs both rates together with the
// explanation, so a steady test is trusted after few runs, and a flaky one is repeated as often as it needs.
#pragma once

#include <optional>
#include <vector>

#include "tools/assay/bisect/graph.h"

namespace assay::bisect {

// What is known of one commit.
struct Known {
  int passes = 0, failures = 0;  // Of runs on this very commit.
  bool unmeasurable = false;
  bool lacks_test = false;
  std::optional<Index> equal_to;  // A commit that was run, and whose programs and inputs are the same.

  int samples() const { return passes + failures; }
  bool can_run() const { return !unmeasurable && !lacks_test && !equal_to; }
};

class Belief {
 public:
  // Both must outlive it.
  Belief(const Graph& graph, const std::vector<Known>& known);

  double ChanceOf(Index explanation) const { return explanations_[explanation].chance; }
  // That the failure starts at some commit, and is clearly more frequent from there on.
  double ChanceOfRegression() const;
  // The fewest explanations whose chances add up to `chance`, in the graph's order.
  Indices Likeliest(double chance) const;
  // The chance of the likeliest explanation, and of those that no further run could tell from it.
  double SettledChance() const;
  // How much one more run of the commit is expected to lessen the doubt about the explanation.
  double GainFrom(Index commit) const;

 private:
  struct Explanation {
    double chance = 0;
    double good_rate = 0, bad_rate = 0;  // The expected rates of failure, if it is the true one.
    double clear_rise = 0;               // The chance that the two then differ clearly.
  };

  Index nowhere() const { return graph_.size(); }
  bool IsBad(Index commit, Index explanation) const;
  double PriorOf(Index explanation) const;
  int ContradictionsOf(Index explanation) const;
  double Weigh(Index explanation);

  const Graph& graph_;
  const std::vector<Known>& known_;
  Indices visited_;
  bool has_passed_ = false;
  std::vector<Explanation> explanations_;
  Indices by_chance_;  // The likeliest first, and without those that are too unlikely to matter.
};

}  // namespace assay::bisect
