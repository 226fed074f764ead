// Turns times into passes and failures, so that the search for a failure also finds a slowdown.
//
// Every time is one of a pair, whose other half is a run of a reference commit just before or after it. A machine that
// drifts therefore moves both. `compare`'s rule decides whether the bad end is slower at all, and whether the commit
// that the search names is slower than its parents. In between, one pair is one sample, which fails when it shows more
// than half of the slowdown; the search takes noise for flakiness, and repeats.
#pragma once

#include <functional>
#include <map>

#include "tools/assay/bisect/subject.h"
#include "tools/assay/compare/series.h"

namespace assay::bisect {

class Slowdown {
 public:
  using Runner = std::function<RunResult(const std::string& commit)>;

  // The two runners have a checkout each, so that taking turns costs no build.
  Slowdown(const Subject& subject, Runner run_reference, Runner run_commit, double threshold);

  // Returns the comparison of the arm that slowed most, or else of the one that comes nearest to it. Later calls are
  // about that arm. These two throw NotMeasured when a commit cannot be timed.
  records::Comparison CompareEnds(const std::string& good, const std::string& bad);
  records::Comparison Compare(const std::string& base, const std::string& fresh);

  // After ends that differ.
  Look Sample(const std::string& commit);

 private:
  using Arms = std::map<std::string, Series>;

  Arms Time(const Runner& run, const std::string& commit) const;
  void AddPair(const std::string& base, const std::string& fresh, Arms& of_base, Arms& of_fresh);

  const Subject& subject_;
  const Runner run_reference_, run_commit_;
  const double threshold_;
  std::string good_, arm_;
  double failing_ratio_ = 1;
  bool is_reference_first_ = false;
};

}  // namespace assay::bisect
