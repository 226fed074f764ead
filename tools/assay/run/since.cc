#include "tools/assay/run/since.h"

#include "tools/assay/tree/inputs.h"

namespace assay {

Gates GatesChangedSince(const Workspace& workspace, const Context& context, const std::string& revision,
                        const Gates& gates) {
  for (const Gate* gate : gates) {
    context.host.DigestOf(*gate);  // It refuses inputs that name nothing, which would never seem changed.
  }
  const std::optional<std::string> fork = workspace.git().ForkPoint(revision);
  if (!fork) {
    context.remark(fmt::format(
        "note: {} and HEAD have no common commit here, so every gate counts as changed; fetch more history", revision));
    return gates;
  }
  return ChangedSince(workspace.git(), *fork, context.config, context.snapshot, gates);
}

}  // namespace assay
