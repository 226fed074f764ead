#include "tools/assay/run/lone_command.h"

#include "tools/assay/run/gate_result.h"
#include "tools/assay/sandbox/watched_run.h"

namespace assay {

GateRun RunLoneCommand(Gate gate, bool share_card, std::optional<int> strict_seed, const Progress& waiting) {
  gate.observe = false;  // There is no tree to check what it reads against.
  const TempFolder folder;
  const auto take_cards = [&](const Gate&) {
    return std::make_shared<const CardHold>(gate.needs, "gate " + gate.name,
                                            CardPatience{gate.wait_timeout_s, share_card}, waiting);
  };
  const Place place{fs::current_path(), folder.path() / "turn"};
  const auto execute = [&](const RunRequest& request, const Watching& watching, RunResult& result) {
    return ExecuteGate(request, place, watching, take_cards, Supervise, result);
  };
  WatchPlan watched{{folder.path() / "card"}};
  if (gate.strict) {
    watched.watching.strict = StrictnessWith(strict_seed);
  }
  RunResult ran;
  try {
    ExecuteWatched({.gate = &gate, .limits = {gate.timeout_s}, .logs = folder.path(), .explain_strict = true}, watched,
                   execute, ran);
  } catch (const NotMeasured& error) {
    ran.MarkNotMeasured(error.what());
  }
  const fs::path log = std::exchange(ran.log, {});
  if (!ran.passed() && !log.empty()) {
    ran.log = folder.path().native() + ".log";
    fs::rename(log, ran.log);
  }
  GateRun run{.handed = ran.handed, .tests = TestsOf(gate, ran)};
  Describe(gate, ran, run.result);
  return run;
}

}  // namespace assay
