// `assay run` on a project: builds, runs and judges gates, and binds each result to the content that it ran on.
#pragma once

#include "tools/assay/process/file_lock.h"
#include "tools/assay/store/store.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

struct RunOptions {
  int jobs = 1;
  bool reuse = false;  // --changed
  bool clean = false;
  std::optional<double> wait_s;
  Progress waiting, working;
};

// Calls `done` once for each gate, one call at a time, after the result is stored. Gates with the same build share one
// run of it, and then run in parallel; an exclusive gate runs alone.
void RunGates(const Workspace& workspace, const Snapshot& snapshot, const std::vector<const Gate*>& gates,
              const RunOptions& options, const std::function<void(const GateRun&)>& done);

}  // namespace assay
