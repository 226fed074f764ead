// Which curated mutants a command is about.
#pragma once

#include "tools/assay/mutation/curated/patch.h"
#include "tools/assay/sandbox/context.h"

namespace assay {

// The patches with these names, and those of these gates. Refuses an unknown name, and any patch whose gate is unknown.
std::vector<Patch> SelectPatches(const Config& config, std::vector<Patch> patches, const Strings& names,
                                 const Gates& gates);

// Keeps those that are new, or whose gate's inputs are, since the working tree's history left `revision`.
void KeepChangedPatches(const Workspace& workspace, const Context& context, const std::string& revision,
                        std::vector<Patch>& patches);

// Without building: whether each patch applies, and whether each of `gates` has a patch.
std::vector<records::MutantCheck> CheckPatches(const fs::path& root, const Snapshot& snapshot,
                                               const std::vector<Patch>& patches, const Gates& gates);

}  // namespace assay
