#include "tools/assay/mutation/curated/select.h"

#include "tools/assay/mutation/curated/apply.h"
#include "tools/assay/run/since.h"

namespace assay {

std::vector<Patch> SelectPatches(const Config& config, std::vector<Patch> patches, const Strings& names,
                                 const Gates& gates) {
  CheckPatchGates(config, patches);
  NameSet known;
  for (const Patch& patch : patches) {
    known.insert(patch.name);
  }
  NameSet wanted;
  for (const std::string& typed : names) {
    const std::string name = typed.ends_with(".patch") ? fs::path(typed).stem().string() : typed;
    if (!known.contains(name)) {
      throw Refused(Unknown("mutant", typed, {known.begin(), known.end()}));
    }
    wanted.insert(name);
  }
  const std::set<const Gate*> of_gates(gates.begin(), gates.end());
  std::erase_if(patches, [&](const Patch& patch) {
    return !wanted.contains(patch.name) && !of_gates.contains(config.Find(patch.gate));
  });
  return patches;
}

void KeepChangedPatches(const Workspace& workspace, const Context& context, const std::string& revision,
                        std::vector<Patch>& patches) {
  const Config& config = context.config;
  std::set<const Gate*> gates;
  for (const Patch& patch : patches) {
    gates.insert(config.Find(patch.gate));
  }
  const Gates changed = GatesChangedSince(workspace, context, revision, {gates.begin(), gates.end()});
  gates = {changed.begin(), changed.end()};
  const std::optional<std::string> fork = workspace.git().ForkPoint(revision);
  const Tree old = fork ? workspace.git().TreeOf(*fork) : Tree();
  std::erase_if(patches, [&](const Patch& patch) {
    const Entry* was = FindEntry(old, patch.path);
    const bool same_patch = was != nullptr && was->id == patch.id;
    return same_patch && !gates.contains(config.Find(patch.gate));
  });
}

std::vector<records::MutantCheck> CheckPatches(const fs::path& root, const Snapshot& snapshot,
                                               const std::vector<Patch>& patches, const Gates& gates) {
  std::vector<records::MutantCheck> checks;
  NameSet covered;
  for (const Patch& patch : patches) {
    const std::string problem = ApplyPatch(root, snapshot, patch).problem;
    checks.push_back({patch.name, patch.gate, problem.empty() ? Verdict::kPass : Verdict::kFail, problem});
    covered.insert(patch.gate);
  }
  for (const Gate* gate : gates) {
    if (!covered.contains(gate->name)) {
      checks.push_back({"", gate->name, Verdict::kFail, "the gate has no mutant"});
    }
  }
  return checks;
}

}  // namespace assay
