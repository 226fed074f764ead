// The kinds of shards and of past runs.
#pragma once

#include "records/record.h"
#include "records/verdict.h"

namespace records {

inline std::vector<Kind> NightlyKinds() { return KindsOf<>(); }

}  // namespace records
