// The policy of `assay run`: run each gate once, and bind its result to the content that it ran on.
#pragma once

#include "tools/assay/sandbox/context.h"

namespace assay {

struct RunOptions {
  int jobs = 1;
  bool reuse = false;  // --changed
  bool clean = false;
  bool any_inputs = false;  // As in RunRequest.
  // Called from any thread, with each gate that ran or was reused.
  std::function<void(const Gate&, const RunResult&)> note = [](const Gate&, const RunResult&) {};
};

// Calls `done` once for each gate, one call at a time, after its result is stored. Gates run side by side where their
// builds allow it, and an exclusive gate runs alone.
void RunGates(const Context& context, const Gates& gates, const RunOptions& options,
              const std::function<void(const GateRun&)>& done);

}  // namespace assay
