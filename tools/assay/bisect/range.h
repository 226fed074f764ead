// The commits that a bisection may run, as the user's repository has them.
#pragma once

#include "tools/assay/bisect/graph.h"
#include "tools/assay/tree/git.h"

namespace assay::bisect {

struct Range {
  Strings ids, subjects;  // In the graph's order.
  Graph graph;

  Index IndexOf(const std::string& id) const;
  std::string ShortId(Index commit) const { return ids[commit].substr(0, 12); }
};

// Refuses ends that have no range between them, and a range that a shallow clone cuts off.
Range ReadRange(const Git& git, const std::string& good, const std::string& bad);

// Where a repository keeps a file or folder of its own, such as "objects".
fs::path GitPath(const Git& git, const std::string& name);

}  // namespace assay::bisect
