// What a campaign of generated mutants is bound to.
#pragma once

#include "records/sensitivity.h"
#include "tools/assay/store/store.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

// Covers the digests of these gates on a tree. It is no gate's own digest, so a generated mutant can never stand in for
// a curated one. Empty when the config lacks one of the gates.
std::string DigestOfGates(const Config& config, const Tree& tree, const Strings& gates);

// The latest campaign, if its gates' inputs in `tree` are still those that it ran on.
std::optional<GeneratedCampaign> LatestCampaign(const Workspace& workspace, const Tree& tree);

// The same for `mutate --sensitivity`. It is empty when there is none.
std::vector<records::KernelSensitivity> LatestSensitivity(const Workspace& workspace, const Tree& tree);
void KeepSensitivity(const fs::path& state, const std::vector<records::KernelSensitivity>& kernels);

}  // namespace assay
