// The kinds of generated mutants.
#pragma once

#include "records/record.h"
#include "records/verdict.h"

namespace records {

inline std::vector<Kind> GeneratedKinds() { return KindsOf<>(); }

}  // namespace records
