// Reads one gate's table, as expand.h leaves it, into a Gate.
#pragma once

#include "tools/assay/config/config.h"
#include "tools/assay/config/toml_table.h"

namespace assay {

// `gate` has what `[build]` sets for all gates.
Gate ReadGate(const TomlValue& table, Gate gate);

// Refuses a key that no gate takes. It is for templates, which may be incomplete or unused.
void CheckGateKeys(const TomlValue& table);

}  // namespace assay
