// A curated mutant: NAME.patch, a header and a diff that puts one defect back.
#pragma once

#include "tools/assay/tree/workspace.h"

namespace assay {

inline constexpr std::size_t kMaxPatchBytes = 16 * kMiB;

struct Patch {
  std::string name, path, id;
  std::string defect, gate;
  Strings kills;
  std::string diff;
  int gate_line = 0;
};

// Throws Refused as "PATH:LINE: cause".
Patch ParsePatch(const Entry& entry, std::string_view text);

bool IsPatch(const Config& config, const Entry& entry);

// The patches of the working tree, or of a commit's tree, by name.
std::vector<Patch> ReadPatches(const Workspace& workspace, const Snapshot& snapshot);
std::vector<Patch> ReadPatches(const Git& git, const Config& config, const Tree& tree);

// Refuses a patch whose gate the config lacks.
void CheckPatchGates(const Config& config, const std::vector<Patch>& patches);

// The tests of `Kills` that are not among `failed`.
Strings Unkilled(const Patch& patch, const Strings& failed);

// Whether a file counts as a test. The config and the patches never do.
std::function<bool(const Entry&)> TestFiles(const Config& config);

}  // namespace assay
