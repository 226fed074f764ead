// The policy of `assay inputs`: run each gate, and turn the files that it used into patterns.
#pragma once

#include "records/gate_inputs.h"
#include "tools/assay/sandbox/context.h"

namespace assay {

// In the order of `gates`. A pass on which nothing has changed is reused, so this seldom needs a card.
std::vector<records::GateInputs> ObserveInputs(const Context& context, const Gates& gates);

}  // namespace assay
