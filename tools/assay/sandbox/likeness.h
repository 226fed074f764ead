// Tells whether builds with different commands can share a copy.
//
// They can while each keeps to its own files, or leaves the shared ones to a tool that tracks commands, as when two
// gates build different targets of one CMake folder.
#pragma once

#include "tools/assay/sandbox/step_graph.h"

namespace assay {

// Whether it is CMake with the options of the build's own command, and not one that a build tool has started.
bool ConfiguresAsAsked(const Step& step);

// It remembers what it has read, so make another when the sources have changed.
class BuildComparison {
 public:
  BuildComparison(const StepGraph& graph, const Sources& sources) : graph_(graph), sources_(sources) {}

  // Whether they differ in a variable that a build tool reads, or that a command or a build file names.
  bool VariablesDiffer(const KnownBuild& a, const KnownBuild& b);

  // The products of other builds that this one has used or replaced, and might have made otherwise by itself. Call it
  // before the graph has learned from the observation.
  Strings Clashes(const std::string& build, const Observation& observation, const NameSet& doubted);

 private:
  bool IsNamedInBuildFiles(const std::string& variable);
  bool Clashes(const KnownBuild& ours, const Observation& observation, const SeenFile& file, const Product& product);

  const StepGraph& graph_;
  const Sources& sources_;
  std::map<std::string, bool> named_;
  std::map<const KnownBuild*, bool> variables_differ_;
};

}  // namespace assay
