#include "tools/assay/bisect/graph.h"

#include <utility>

namespace assay::bisect {

Graph::Graph(std::vector<Indices> parents, std::size_t forks)
    : parents_(std::move(parents)), forks_(forks), ancestors_(parents_.size()) {
  for (Index commit = 0; commit < size(); ++commit) {
    ancestors_[commit].set(commit);
    for (const Index parent : parents_[commit]) {
      ancestors_[commit] |= ancestors_[parent];
    }
  }
}

}  // namespace assay::bisect
