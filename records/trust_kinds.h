// The kinds of signatures, reviews and kernels.
#pragma once

#include "records/record.h"
#include "records/verdict.h"

namespace records {

inline std::vector<Kind> TrustKinds() { return KindsOf<>(); }

}  // namespace records
