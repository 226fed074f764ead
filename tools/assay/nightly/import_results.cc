#include "tools/assay/nightly/import_results.h"

#include <algorithm>

#include "tools/assay/mutation/curated/patch.h"
#include "tools/assay/store/store.h"

namespace assay {
namespace {

// Names from the records become paths in the store.
bool IsDigest(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace

bool RanOn(const Merged& merged, const Workspace& workspace, const Snapshot& snapshot) {
  if (TreeId(snapshot.tree) == merged.run.tree) {
    return true;
  }
  const auto then = IsDigest(merged.run.tree) ? Store(workspace.state()).FindTree(merged.run.tree) : std::nullopt;
  const Strings created = workspace.Created();
  return then && std::ranges::all_of(Differences(*then, snapshot.tree), [&](const Entry& entry) {
           return Has(created, entry.path) && FindEntry(*then, entry.path) == nullptr;
         });
}

void ImportResults(const Merged& merged, const Workspace& workspace, const Snapshot& snapshot) {
  const Store store(workspace.state());
  const bool same = store.AddTree(snapshot.tree) == merged.run.tree;
  const std::vector<Patch> patches = ReadPatches(workspace, snapshot);
  std::map<std::string, std::string> probes;
  for (ItemResult finding : merged.findings) {
    // A result from a clock that runs ahead would outrank a later failure here.
    std::visit([&](auto& record) { record.finished_us = std::min(record.finished_us, merged.run.finished_us); },
               finding.result);
    if (auto* gate = std::get_if<records::GateResult>(&finding.result)) {
      gate->reused = false;
      if (workspace.config().Find(gate->gate) != nullptr && IsDigest(gate->digest) && IsDigest(gate->tree)) {
        store.Add(GateRun{*gate, finding.handed});
      }
    } else if (auto* mutant = std::get_if<records::MutantResult>(&finding.result)) {
      mutant->reused = false;
      if (std::ranges::count(patches, mutant->mutant, &Patch::name) == 0 || !IsDigest(mutant->digest)) {
        continue;
      }
      const auto here = store.FindMutant(mutant->digest, mutant->mutant, mutant->patch);
      if (!here || here->finished_us < mutant->finished_us || !Measured(*here)) {
        store.Add(*mutant);
      }
    } else if (same && !finding.handed.empty()) {
      const std::string& words = std::get<records::ProbeResult>(finding.result).probe;
      probes[words.substr(0, words.find_first_of(" /"))] += Join(finding.handed, "\n") + "\n";
    }
  }
  for (const auto& [name, text] : probes) {
    store.AddProbe(merged.run.tree, name, text);
  }
  if (!merged.generated) {
    return;
  }
  const records::GeneratedSummary& summary = merged.generated->summary;
  if (IsDigest(summary.digest) && summary.digest == DigestOfGates(workspace.config(), snapshot.tree, summary.gates)) {
    StoreCampaign(workspace, *merged.generated);
  }
}

}  // namespace assay
