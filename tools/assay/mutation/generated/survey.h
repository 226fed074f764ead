// The baseline of a gate on one build: that it passes, how long it takes, and which of its tests reach which sites.
#pragma once

#include "tools/assay/mutation/generated/rig.h"

namespace assay {

// Some tests, run in a process of their own. A mutant only ever meets a selection that has passed without it, so a test
// that needs another to run first kills nothing by that.
struct Selection {
  Strings tests;  // Empty for the whole gate.
  double seconds = 0;
  Board board;
};

struct Survey {
  const Gate* gate = nullptr;
  std::string problem;  // Why it does not pass; empty when it does.
  fs::path log;
  Selection whole;
  std::vector<Selection> groups;
  double processor_seconds = 0;  // Of the whole gate.
  Limits limits;
  bool alone = false;  // It cannot run beside itself.

  bool on_cards() const { return gate->needs.gpus != 0; }
};

struct SurveyOptions {
  Slot slots = kFirstSlot;
  bool device = false;  // The build has sites in device code.
  int jobs = 1;
  bool groups = true;
};

Survey SurveyGate(Lab& lab, Rig& rig, const Gate& gate, const SurveyOptions& options);

}  // namespace assay
