// What `assay pr` runs: whatever `verify` finds lacking and these machines can bring, and the proofs not yet tried.
//
// A failure on the present content is evidence, and is not run again until it turns green. That is left to `assay run`.
#pragma once

#include "tools/assay/mutation/curated/patch.h"
#include "tools/assay/mutation/prove/prove.h"
#include "tools/assay/policy/verify.h"

namespace assay {

// Each of these chooses among `gates`.
Gates GatesToRun(Host& host, const Verification& found, Gates gates);
// For --strict: the watched gates that pass, but have no strict pass among `results`, or none with this seed.
Gates GatesToRunStrictly(Host& host, const Verification& found, const std::vector<GateResult>& results,
                         std::optional<int> seed, Gates gates);
std::vector<Patch> MutantsToTry(const Verification& found, const Gates& gates, std::vector<Patch> patches);

// `proofs` are those at hand, on any content, and `ran` are the gates that have just run.
Gates GatesToProve(const Context& context, const Verification& found, const ChangeToProve& change,
                   const std::vector<records::FailFirst>& proofs, const Gates& ran, Gates gates);

}  // namespace assay
