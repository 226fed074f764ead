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

// A broken patch proved nothing, and mending it must be possible.
std::vector<Patch> ReadablePatches(const AuditedChange& change, Tree entries) {
  std::erase_if(entries, [&](const Entry& entry) { return !IsPatch(change.before, entry); });
  Strings ids;
  std::ranges::transform(entries, std::back_inserter(ids), &Entry::id);
  const std::vector<std::optional<std::string>> texts = change.git.Blobs(ids, kMaxPatchBytes);
  std::vector<Patch> patches;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    try {
      patches.push_back(ParsePatch(entries[i], texts[i].value_or("")));
    } catch (const Refused&) {
      continue;
    }
  }
  return patches;
}

// `now` is null when the patch is gone.
void ComparePatch(const AuditedChange& change, const Patch& was, const Patch* now, Concerns& concerns) {
  Strings names = {was.path, was.name + ".patch"};
  if (change.after.Find(was.gate) == nullptr) {
    names.push_back(was.gate);
  }
  if (now == nullptr) {
    concerns.push_back({"mutant_removed", was.name, "no patch puts this back: " + was.defect, names});
  } else if (std::ranges::any_of(was.kills, [&](const std::string& test) { return !Has(now->kills, test); })) {
    concerns.push_back({"mutant_weakened", was.name, "its Kills line has lost a test", names});
  } else if (now->gate != was.gate || Edits(*now) != Edits(was)) {
    concerns.push_back({"mutant_changed", was.name, "its gate or its defect changed", names, false});
  }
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
  std::map<std::string, const Patch*> by_name;
  std::map<std::string, const Patch*> by_content;
  for (const Patch& patch : after) {
    by_name[patch.name] = &patch;
    by_content[patch.id] = &patch;
  }
  for (const Patch& was : ReadablePatches(change, std::move(candidates))) {
    ComparePatch(change, was, by_name.contains(was.name) ? by_name.at(was.name) : by_content[was.id], concerns);
  }
}

}  // namespace assay
