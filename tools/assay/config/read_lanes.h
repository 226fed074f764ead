// Reads the lists of gates in assay.toml. Globs are resolved here, so the rest of assay sees only names.
#pragma once

#include "tools/assay/config/config.h"
#include "tools/assay/config/toml_table.h"

namespace assay {

// The lanes that `[lane.NAME]` declares, and then those that only gates name. `config` has the gates of `gate_tables`.
std::vector<Lane> ReadLanes(const std::vector<TomlValue>& lane_tables, const std::vector<TomlValue>& gate_tables,
                            const Config& config);

// `[evidence] require`: names of gates and lanes.
Strings ReadRequired(const TomlValue& list, const Config& config);

}  // namespace assay
