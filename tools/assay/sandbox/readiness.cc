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

void RequireHashableInputs(const Config& config, const Snapshot& snapshot, const Gate& gate) {
  if (snapshot.problems.empty()) {
    return;
  }
  const Inputs inputs(config, gate);
  for (const auto& [entry, problem] : snapshot.problems) {
    if (inputs.Has(entry)) {
      throw NotMeasured(problem);
    }
  }
}

CardDescription ExpectedCards(const Gate& gate) {
  if (gate.needs.gpus.value_or(0) == 0) {
    return {};
  }
  std::vector<Card> eligible = MachineCards().Eligible(gate.needs);
  eligible.resize(*gate.needs.gpus);
  return Describe(eligible);
}

}  // namespace assay
