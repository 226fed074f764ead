#include "tools/assay/sandbox/readiness.h"

#include <algorithm>

#include "tools/assay/sandbox/execute.h"
#include "tools/assay/tree/hash_cache.h"
#include "tools/assay/tree/inputs.h"

namespace assay {

Strings HashOutsideFiles(const Workspace& workspace, const Gate& gate) {
  Strings hashed;
  for (const OutsideFile& file : gate.files) {
    Strings unset;
    const fs::path path = workspace.root() / ExpandVariables(file.path, GateEnv(gate, {workspace.root()}), &unset);
    if (!unset.empty()) {
      throw NotMeasured(fmt::format("needs the file {}, and {} is not set", file.path, unset.front()));
    }
    if (!Stat(path)) {
      throw NotMeasured(fmt::format("needs the file {}, which is absent at {}", file.path, path.string()));
    }
    const std::string hash = CachedSha256(workspace.state(), path);
    if (!file.sha256.empty() && hash != file.sha256) {
      throw NotMeasured(fmt::format("{} has the SHA-256 {}, and the gate pins {}", file.path, hash, file.sha256));
    }
    hashed.push_back(hash + " " + file.path);
  }
  return hashed;
}

Strings CheckReadiness(const Workspace& workspace, const Snapshot& snapshot, const Gate& gate) {
  if (gate.needs.gpus > 0) {
    MachineCards().Eligible(gate.needs);
  }
  for (const auto& [entry, problem] : snapshot.problems) {
    if (Inputs(workspace.config(), gate).Has(entry)) {
      throw NotMeasured(problem);
    }
  }
  return HashOutsideFiles(workspace, gate);
}

bool MachineHas(const Gate& gate, const CardDescription& cards) {
  if (gate.needs.gpus == 0) {
    return cards == CardDescription();
  }
  std::vector<Card> eligible = MachineCards().Eligible(gate.needs);
  eligible.resize(*gate.needs.gpus);
  return Describe(eligible) == cards;
}

}  // namespace assay
