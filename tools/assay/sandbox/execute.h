// One build or one gate, run in some root and judged. `run`, `mutate` and `prove` all come through here.
#pragma once

#include "records/harness_kinds.h"
#include "tools/assay/process/card_hold.h"
#include "tools/assay/process/supervisor.h"
#include "tools/assay/runners/judge.h"

namespace assay {

class Scratch;

struct Place {
  fs::path root;
  fs::path turns;  // The start of the paths of the locks by which gates that share a report take turns.
  Env env = CurrentEnv();
  std::vector<int> locks;
  bool scratch = false;
};

Place PlaceOf(const Scratch& scratch);

// The caller's environment without test selectors, and with the gate's own variables.
Env GateEnv(const Gate& gate, const Place& place);

// A gate without a build succeeds at once.
Finished ExecuteBuild(const Gate& gate, const Place& place, const fs::path& log);

struct Execution {
  Finished finished;
  Judgement judgement;
  CardDescription cards;
  Strings programs;  // The words of the commands that the runner says it started.
  Strings handed;    // The records that the gate handed in, each with a `gate` field.
};

// A gate or a probe does not get to speak for the harness. Throws Refused for a line that is no record.
bool MayBeHanded(std::string_view record);

inline constexpr const char* kLogName = "log";
inline constexpr std::size_t kMaxHandedBytes = 16 * kMiB;

// Takes the cards and runs the command, with its log and reports in `folder`, which is emptied first. Throws
// NotMeasured when the cards cannot be had.
Execution ExecuteGate(const Gate& gate, const Place& place, const fs::path& folder, const Limits& limits,
                      const Progress& progress);

// Copies what a run showed into a gate_result.
void Describe(const Judgement& judgement, records::GateResult& result);
void Describe(const Gate& gate, const Execution& execution, records::GateResult& result);

}  // namespace assay
