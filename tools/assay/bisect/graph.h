// The commits between a good one and a bad one, and which of them descend from which.
#pragma once

#include <bitset>
#include <cstddef>
#include <vector>

namespace assay::bisect {

inline constexpr std::size_t kMostCommits = 20'000;

using Index = std::size_t;  // Of a commit in the graph.
using Indices = std::vector<Index>;

// The good end comes first. Then come the *forks*: older commits of its history, at which a branch of the range starts.
// The rest are the *candidates*, each after its parents, and the last of them is the bad end.
class Graph {
 public:
  static constexpr Index kGood = 0;

  // The good end and the forks have no parents here.
  Graph(std::vector<Indices> parents, std::size_t forks);

  std::size_t size() const { return parents_.size(); }
  Index bad() const { return size() - 1; }
  const Indices& ParentsOf(Index commit) const { return parents_[commit]; }

  bool IsFork(Index commit) const { return commit != kGood && commit <= forks_; }
  bool IsCandidate(Index commit) const { return commit > forks_ && commit < size(); }
  // Whether `commit` is `ancestor` or descends from it.
  bool Holds(Index commit, Index ancestor) const { return ancestors_[commit][ancestor]; }

 private:
  std::vector<Indices> parents_;
  std::size_t forks_;
  std::vector<std::bitset<kMostCommits>> ancestors_;
};

}  // namespace assay::bisect
