// Decides which products a build from nothing would make just the same.
#pragma once

#include <unordered_set>

#include "tools/assay/sandbox/step_graph.h"

namespace assay {

enum class Freshness {
  kCurrent,
  // The build's configuration has changed, but its tool takes care of that for whatever it still makes. The product
  // is good again once the tool has been seen to look after it.
  kUnconfirmed,
  kStale,  // Its step relied on something that has changed, or someone else has written to it.
};

// It remembers its answers, so make another when the files or the graph have changed.
class Staleness {
 public:
  Staleness(const StepGraph& graph, const Versions& versions);

  // The path is that of a product.
  Freshness Of(const std::string& path);
  Freshness Of(const KnownStep& step);
  // The paths that have been found to differ so far, and that are no products of a stale step.
  const NameSet& causes() const { return causes_; }
  bool WasTamperedWith(const std::string& path) const { return tampered_.contains(path); }

 private:
  bool AnyChanged(const std::vector<std::uint32_t>& needs);
  bool HasChanged(const Dependency& dependency);
  Freshness Decide(const KnownStep& step);

  const StepGraph& graph_;
  const Versions& versions_;
  NameSet tampered_, causes_;
  std::unordered_set<const KnownStep*> broken_;  // They made a file that was tampered with.
  std::vector<std::optional<bool>> changed_;     // By id of dependency.
  std::unordered_map<const KnownStep*, Freshness> steps_;
  std::unordered_map<const KnownStep*, bool> passes_on_a_change_;
};

// The version under which steps depend on a path: a product's own, or else the file system's.
std::string VersionIn(const StepGraph& graph, const Versions& versions, Dependency::Kind kind, const std::string& path);

// Everything that some files were made from.
struct Provenance {
  Strings files;     // That were read on the way: sources, products, compilers and system headers.
  Strings products;  // Those of them, and of the files asked about, that are products.
};
// What a build's own script read counts only for that build.
Provenance Trace(const StepGraph& graph, const std::string& build, const Strings& paths);

}  // namespace assay
