#include "tools/assay/store/campaigns.h"

#include <algorithm>

#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

Shelf SensitivityShelf(const fs::path& state) { return {state, ShelfKind::kCampaign, "sensitivity"}; }

}  // namespace

std::string DigestOfGates(const Config& config, const Tree& tree, const Strings& gates) {
  Digests digests(config, tree);
  Hasher all;
  all.Add("generated");
  for (const std::string& name : gates) {
    const Gate* gate = config.Find(name);
    if (gate == nullptr) {
      return "";
    }
    all.Add(digests.Of(*gate));
  }
  return all.Hex();
}

std::optional<GeneratedCampaign> LatestCampaign(const Workspace& workspace, const Tree& tree) {
  const std::optional<GeneratedCampaign> campaign = Store(workspace.state()).LatestCampaign();
  const bool current =
      campaign && campaign->summary.digest == DigestOfGates(workspace.config(), tree, campaign->summary.gates);
  return current ? campaign : std::nullopt;
}

std::vector<records::KernelSensitivity> LatestSensitivity(const Workspace& workspace, const Tree& tree) {
  const std::vector<Shelf::Item> items = SensitivityShelf(workspace.state()).Items();
  std::vector<records::KernelSensitivity> kernels;
  for (const std::string& line : items.empty() ? Strings() : items.back().Records()) {
    kernels.push_back(records::Read<records::KernelSensitivity>(line));
  }
  if (!kernels.empty() && kernels.front().digest != DigestOfGates(workspace.config(), tree, kernels.front().gates)) {
    kernels.clear();
  }
  return kernels;
}

void KeepSensitivity(const fs::path& state, const std::vector<records::KernelSensitivity>& kernels) {
  Strings lines;
  std::ranges::transform(kernels, std::back_inserter(lines), records::Write<records::KernelSensitivity>);
  SensitivityShelf(state).Add(kOnly, lines);
  SensitivityShelf(state).KeepLatest(1);
}

}  // namespace assay
