// From the results of generated mutants to their campaign's counts, for one process and for merged shards alike.
#pragma once

#include "tools/assay/store/campaigns.h"

namespace assay {

// Ends the scope of a campaign that ran with --shard.
inline constexpr std::string_view kOneShard = "(one shard)";

// Nobody promised that a generated mutant compiles, so one that does not is no failure.
Verdict VerdictOfGenerated(records::Outcome outcome);

// Adds the results to the counts that `summary` has, and lists the survivors.
GeneratedCampaign CountCampaign(const records::GeneratedSummary& summary,
                                const std::vector<records::MutantResult>& results);

}  // namespace assay
