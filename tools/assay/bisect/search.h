// Chooses which commit to run next, and decides when the answer is sure. It knows nothing of git or of gates.
#pragma once

#include <functional>
#include <vector>

#include "tools/assay/bisect/belief.h"

namespace assay::bisect {

inline constexpr int kPassesToGiveUp = 30;  // With no failure anywhere.
inline constexpr int kDefaultMostSamples = 500;

// What came of one look at a commit.
struct Reading {
  enum class Kind { kPassed, kFailed, kLacksTest, kUnmeasurable, kEqual, kInterrupted };
  Kind kind = Kind::kUnmeasurable;
  Index equal_to = 0;      // For kEqual.
  bool read_more = false;  // It read files that earlier runs of the commit did not, so its equals may be none.
};

// Only a commit that has not been run yet may be answered with kEqual.
using Reader = std::function<Reading(Index commit, bool has_run)>;

struct Answer {
  enum class Kind {
    kCommit,        // `commits` has the first bad one.
    kRange,         // It is one of `commits`, and the commits that would tell cannot be measured.
    kOutOfSamples,  // It is one of `commits`, and more runs would tell.
    kInterrupted,   // Likewise.
    kNeverFails,    // No run failed. `commits` has those that no pass speaks for.
    kNoDifference,  // The good end fails as the bad one does.
    kFailsAtFork,   // `commits` has the fork, and the good end is no ancestor of the bad one.
    kEndsUnmeasured,
  };
  Kind kind = Kind::kEndsUnmeasured;
  Indices commits;
  bool may_be_none = false;  // It may also be that no candidate is to blame.
  std::vector<Known> known;
};

Answer Search(const Graph& graph, const Reader& read, int most_samples = kDefaultMostSamples);

}  // namespace assay::bisect
