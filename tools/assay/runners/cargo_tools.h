// What the runners `cargo` and `nextest` do alike before a run. Each function serves the field of Runner of that name.
#pragma once

#include "tools/assay/runners/runner.h"

namespace assay {

// Puts scripts/cargo.sh first on the PATH.
void SteerCargo(Env& env, const fs::path& reports);

bool SelectCargoTests(const Rules& rules, const TestFilter& filter, Command& command, Env& env);
bool CargoBuildsAhead(const Command& build);
void ConfineCargo(const fs::path& root, bool in_use, Env& env);

}  // namespace assay
