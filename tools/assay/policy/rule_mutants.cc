// Mutants that a change removes or weakens.
#include <algorithm>

#include "tools/assay/mutation/curated/patch.h"
#include "tools/assay/policy/change.h"

namespace assay {
namespace {

// The lines that a patch removes and adds. Refreshing its context leaves them as they are.
Strings Edits(const Patch& patch) {
  Strings edits;
  for (const std::string_view line : Split(patch.diff, '\n')) {
    const bool header = line.starts_with("--- ") || line.starts_with("+++ ");
    if (!header && (line.starts_with('-') || line.starts_with('+'))) {
      edits.emplace_back(Trim(line));
    }
  }
  return edits;
}

}  // namespace

void AuditMutants(const AuditedChange& change, Concerns& concerns) {
  const bool same_folder = change.before.mutants.dir == change.after.mutants.dir;
  Tree candidates = change.files.before;
  if (!same_folder) {
    std::ranges::copy_if(change.head, std::back_inserter(candidates),
                         [&](const Entry& entry) { return FindEntry(change.files.after, entry.path) == nullptr; });
  }
  const std::vector<Patch> after =
      ReadPatches(change.git, change.after, same_folder ? change.files.after : change.head);
  for (const Entry& entry : candidates) {
    if (!IsPatch(change.before, entry)) {
      continue;
    }
    Patch was;
    try {
      was = ReadPatches(change.git, change.before, {entry}).front();
    } catch (const Refused&) {
      continue;  // A broken patch proved nothing, and mending it must be possible.
    }
    auto now = std::ranges::find(after, was.name, &Patch::name);
    if (now == after.end()) {
      now = std::ranges::find(after, was.id, &Patch::id);
    }
    Strings names = {was.path, was.name + ".patch"};
    if (change.after.Find(was.gate) == nullptr) {
      names.push_back(was.gate);
    }
    if (now == after.end()) {
      concerns.push_back({"mutant_removed", was.name, "no patch puts this back: " + was.defect, names});
    } else if (std::ranges::any_of(was.kills, [&](const std::string& test) { return !Has(now->kills, test); })) {
      concerns.push_back({"mutant_weakened", was.name, "its Kills line has lost a test", names});
    } else if (now->gate != was.gate || Edits(*now) != Edits(was)) {
      concerns.push_back({"mutant_changed", was.name, "its gate or its defect changed", names, false});
    }
  }
}

}  // namespace assay
