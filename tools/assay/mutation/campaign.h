// `assay mutate`: curated mutants against their gates.
#pragma once

#include "tools/assay/mutation/bench.h"
#include "tools/assay/mutation/curated/patch.h"

namespace assay {

struct CampaignOptions {
  int jobs = 1;
  bool fresh = false;
  std::optional<std::string> old_tests;
};

// Calls `done` once for each patch, one call at a time. Each result is stored as it comes, so a campaign resumes.
void RunCampaign(Lab& lab, const std::vector<Patch>& patches, const CampaignOptions& options,
                 const std::function<void(const records::MutantResult&)>& done);

// The tests of the gate's latest baseline that no mutant here has ever turned red. Nothing before its first baseline.
std::optional<records::UnprovenTests> Unproven(const Workspace& workspace, const std::string& gate);

// Without building: whether each patch applies, and whether each of `gates` has a patch.
std::vector<records::MutantCheck> CheckPatches(const Workspace& workspace, const Snapshot& snapshot,
                                               const std::vector<Patch>& patches,
                                               const std::vector<const Gate*>& gates);

}  // namespace assay
