// The kinds that the engine's command line and gates emit.
#pragma once

#include "records/record.h"

namespace records {

inline std::vector<Kind> EngineKinds() { return KindsOf<>(); }

}  // namespace records
