// One run of a gate's command with its cards watched, and the further runs that explain a strict failure.
#pragma once

#include "tools/assay/sandbox/card_use.h"
#include "tools/assay/sandbox/execute.h"

namespace assay {

// ExecuteGate, with all but these arguments bound.
using Execution = std::function<CardJournal(const RunRequest& request, const Watching& watching, RunResult& result)>;

struct WatchPlan {
  Watching watching;
  std::function<TreeKernels(const RunResult& run)> tree_kernels = [](const RunResult&) { return TreeKernels(); };
  // A mutant may well keep a gate from its card, and so may the choice of a few tests.
  bool must_use_card = true;
};

// For any gate. One that holds no card, or has `watch = false`, is simply executed.
void ExecuteWatched(const RunRequest& request, const WatchPlan& run, const Execution& execute, RunResult& result);

}  // namespace assay
