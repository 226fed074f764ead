// Generated mutants in a campaign. Each is tried against every gate, one build after another.
#pragma once

#include "tools/assay/mutation/generated/selection.h"
#include "tools/assay/mutation/generated/stage.h"

namespace assay {

// Reports each of the plan's sites to the campaign.
void RunGenerated(Campaign& campaign, const Plan& plan, const Gates& gates, const GenerateOptions& options);

// Runs a selection and returns the results. Under --since, a changed line whose mutant does not compile gets its next
// one, and is not measured when it has none left. Afterwards the selection's plan has every site that was tried.
std::vector<records::MutantResult> RunSelection(const Context& context, const CampaignOptions& campaign_options,
                                                Selection& selection, const Gates& gates,
                                                const GenerateOptions& options, const Campaign::Done& done);

// What a campaign's summary says before any result is counted.
records::GeneratedSummary StartSummary(const Context& context, const Selection& selection, const Gates& gates,
                                       std::string scope);

}  // namespace assay
