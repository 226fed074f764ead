// Mutants against the gates that share one build: as many as possible switched in that build, and the rest rebuilt.
#pragma once

#include "tools/assay/mutation/campaign.h"
#include "tools/assay/mutation/generated/site_trial.h"

namespace assay {

struct GenerateOptions {
  bool rebuild = false;             // Switch nothing.
  bool rerun_whole = false;         // Every run is of a whole gate.
  std::size_t edits_of_a_site = 1;  // About how many are tried.
  bool retry_strictly = true;       // A survivor on a watched card is tried again in a strict run.
};

using SiteDone = std::function<void(const Site&, const SiteTrial&)>;

// Calls `done` once for each site, from any worker, while the log of its trial is still there. Throws NotMeasured when
// it cannot go on.
void RunStage(Campaign& campaign, const Plan& plan, const Gates& gates, const std::vector<const Site*>& sites,
              const GenerateOptions& options, const SiteDone& done);

}  // namespace assay
