// `assay mutate --generate`: a plan's mutants against some gates.
#pragma once

#include "tools/assay/mutation/generated/stage.h"

namespace assay {

// Calls `done` once for each site, one call at a time. Each result is stored as it comes, so a campaign resumes.
void RunGenerated(Lab& lab, const Plan& plan, const std::vector<const Gate*>& gates, const GenerateOptions& options,
                  const std::function<void(const records::MutantResult&)>& done);

Strings NamesOf(const std::vector<const Gate*>& gates);

}  // namespace assay
