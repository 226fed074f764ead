// One run of a gate's command: its environment, its cards, its reports, and the verdict on them.
#pragma once

#include "tools/assay/process/card_hold.h"
#include "tools/assay/sandbox/place.h"
#include "tools/assay/sandbox/sandbox.h"
#include "tools/assay/watch/watch.h"

namespace assay {

// The caller's environment without test selectors, and with the gate's own variables.
Env GateEnv(const Gate& gate, const Place& place);

// Waits for a gate's cards, and throws NotMeasured when they cannot be had.
using CardSource = std::function<std::shared_ptr<const CardHold>(const Gate& gate)>;

// Supervise, or something that calls it.
using Supervision = std::function<Finished(const Job& job)>;

// Runs the request's command and fills in what it showed. Returns what a watched gate did on its cards.
CardJournal ExecuteGate(const RunRequest& request, const Place& place, const Watching& watching,
                        const CardSource& take_cards, const Supervision& supervise, RunResult& result);

// A gate or a probe does not get to speak for the harness. Throws Refused for a line that is no record.
bool MayBeHanded(std::string_view record);

inline constexpr const char* kLogName = "log";
inline constexpr std::size_t kMaxHandedBytes = 16 * kMiB;

}  // namespace assay
