// Adds what a build or a run was seen to do to the graph of steps.
#pragma once

#include "tools/assay/sandbox/step_graph.h"

namespace assay {

struct Lesson {
  const Observation& observation;
  std::string build;
  // Of a gate's command, and not its build. Only what it compiles or caches is then a product; the rest is leftovers.
  bool is_run = false;
  NameSet doubted;  // The products that were not current when it started.
};

struct Learned {
  StepPointer root;
  Strings made;           // Its products.
  Strings unchecked;      // Those that a later build would take for finished even if their step had failed.
  Strings kept_by_tools;  // What make, Ninja or cargo wrote themselves.
  std::map<std::string, Product> overwritten;  // Products of other steps, as they were.
};

Learned Learn(const Lesson& lesson, const Versions& versions, StepGraph& graph);

}  // namespace assay
