// `assay prove`: the change itself is the mutant. Its tests must pass with it, and fail on the base's other files.
#pragma once

#include "tools/assay/mutation/bench.h"

namespace assay {

// With no gate named, it tries those whose inputs hold a changed test file; if any of them is proved, those that pass
// on both sides are left out, since the change's tests are not theirs.
std::vector<records::FailFirst> Prove(Lab& lab, const std::string& base, const Strings& gate_names,
                                      const Strings& lanes);

}  // namespace assay
