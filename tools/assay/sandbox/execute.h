// One run of a gate's command: its environment, its cards, its reports, and the verdict on them.
#pragma once

#include "tools/assay/process/card_hold.h"
#include "tools/assay/sandbox/sandbox.h"

namespace assay {

// Where commands run.
struct Place {
  fs::path root;
  fs::path turns;  // The start of the paths of the locks by which gates that share a report take turns.
  Env env = CurrentEnv();
  std::vector<int> locks;
  bool is_copy = false;
};

// The caller's environment without test selectors, and with the gate's own variables.
Env GateEnv(const Gate& gate, const Place& place);

// Waits for a gate's cards, and throws NotMeasured when they cannot be had.
using CardSource = std::function<std::shared_ptr<const CardHold>(const Gate& gate)>;

// Runs the request's command and fills in what it showed. Returns the words of the commands that the runner says it
// started.
Strings ExecuteGate(const RunRequest& request, const Place& place, const CardSource& take_cards, RunResult& result);

// A gate or a probe does not get to speak for the harness. Throws Refused for a line that is no record.
bool MayBeHanded(std::string_view record);

inline constexpr const char* kLogName = "log";
inline constexpr std::size_t kMaxHandedBytes = 16 * kMiB;

}  // namespace assay
