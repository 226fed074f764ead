#include "tools/assay/mutation/generated/count.h"

#include <algorithm>

#include "tools/assay/evidence/evidence.h"

namespace assay {

using records::MutantResult;
using records::Outcome;

Verdict VerdictOfGenerated(Outcome outcome) {
  return outcome == Outcome::kNotBuilt ? Verdict::kPass : VerdictOf(outcome);
}

GeneratedCampaign CountCampaign(const records::GeneratedSummary& summary, const std::vector<MutantResult>& results) {
  GeneratedCampaign campaign{summary};
  records::GeneratedSummary& sum = campaign.summary;
  const std::map<Outcome, std::int64_t*> counts = {{Outcome::kKilled, &sum.killed},
                                                   {Outcome::kTimeout, &sum.timeout},
                                                   {Outcome::kSurvived, &sum.survived},
                                                   {Outcome::kNotReached, &sum.not_reached},
                                                   {Outcome::kNotBuilt, &sum.not_built}};
  for (const MutantResult& result : results) {
    ++(counts.contains(result.outcome) ? *counts.at(result.outcome) : sum.not_measured);
    if (result.build_seconds > 0) {
      ++sum.rebuilt;
    }
    if (result.outcome == Outcome::kSurvived || result.outcome == Outcome::kNotReached) {
      campaign.survivors.push_back(result);
    }
  }
  std::ranges::sort(campaign.survivors, {},
                    [](const MutantResult& m) { return std::tie(m.outcome, m.file, m.line, m.mutant); });
  return campaign;
}

}  // namespace assay
