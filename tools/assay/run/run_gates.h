// The policy of `assay run`: run each gate, and bind each result to the content that it ran on.
#pragma once

#include "tools/assay/sandbox/context.h"

namespace assay {

struct RunOptions {
  std::optional<int> jobs = 1;  // On each machine. Without any, one for each of its processors.
  bool only_worst = false;      // Of a gate's runs on several machines, `done` gets only the worst, as a shard wants.
  bool reuse = false;           // --changed
  bool clean = false;
  bool any_inputs = false;  // As in RunRequest.
  // Called from any thread, with each gate that ran or was reused.
  std::function<void(const Gate&, const RunResult&)> note = [](const Gate&, const RunResult&) {};
  bool wants_tests = false;  // Of a reused pass too, for which they must be read.
  int repeat = 1;            // A gate that could not be run, or whose run was withdrawn or lost, is not run again.
  // Called as `done` is, after a gate's last run.
  GateCallback after_last = [](const Gate&) {};
};

// Of two runs of one gate. With equal verdicts, `kept` stays.
void KeepWorse(GateRun& kept, const GateRun& other);

// Calls `done` for each run, one call at a time, after its result is stored. Machines work side by side, and so do
// gates where their builds allow it. An exclusive gate runs alone. When the sandbox refuses a gate, the others run
// before that is thrown.
void RunGates(const Context& context, const Gates& gates, const RunOptions& options,
              const std::function<void(const GateRun&)>& done);

}  // namespace assay
