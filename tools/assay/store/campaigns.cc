#include "tools/assay/store/campaigns.h"

#include "tools/assay/tree/inputs.h"

namespace assay {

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

}  // namespace assay
