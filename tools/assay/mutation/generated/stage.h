// Mutants against the gates that share one build: as many as possible switched in that build, and the rest rebuilt.
#pragma once

#include "tools/assay/mutation/generated/hunt.h"

namespace assay {

// Calls `found` once for each site, from any worker, while the log of its finding is still there. Throws NotMeasured
// when it cannot go on.
void RunStage(Lab& lab, const Plan& plan, const std::vector<const Gate*>& gates, const std::vector<const Site*>& sites,
              const GenerateOptions& options, const std::function<void(const Site&, const Discovery&)>& found);

}  // namespace assay
