// Explains a failure that comes from where or how assay ran the gate, and that the user would not see by hand.
#pragma once

#include "tools/assay/sandbox/versions.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

struct Failure {
  const Workspace& workspace;
  const Gate& gate;
  const Versions& versions;
  const Observation& observation;
  fs::path log;
  bool of_build = false;
  int exit_code = 0;
};

// A sentence that names the line to add to the config. Empty when there is no such cause in sight.
std::string AdviceOn(const Failure& failure);

// The program that a gate with no build looked for in its copy, and that the user's tree has. Empty when there is none.
std::string UnbuiltProgram(const Failure& failure);

// Why a gate is not measured on a program that assay did not build.
std::string WhyNotVouchedFor(const Gate& gate, const std::string& product);

// Throws NotMeasured for a build that would point the user's Python environment at a copy.
void RequireMovableBuild(const Gate& gate);

}  // namespace assay
