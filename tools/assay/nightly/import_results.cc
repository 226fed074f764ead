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

void ImportGates(const Merged& merged, const Config& config, const Store& store) {
  for (const ItemResult& item : merged.findings) {
    const auto* gate = std::get_if<records::GateResult>(&item.result);
    if (gate != nullptr && config.Find(gate->gate) != nullptr && IsDigest(gate->digest) && IsDigest(gate->tree)) {
      store.Import(GateRun{*gate, item.handed, item.tests});
    }
  }
}

void ImportCuratedMutants(const Merged& merged, const std::vector<Patch>& patches, const Store& store) {
  for (const ItemResult& item : merged.findings) {
    const auto* mutant = std::get_if<records::MutantResult>(&item.result);
    if (mutant != nullptr && std::ranges::binary_search(patches, mutant->mutant, {}, &Patch::name) &&
        IsDigest(mutant->digest)) {
      store.Import(*mutant);
    }
  }
}

void ImportProbes(const Merged& merged, const Store& store) {
  std::map<std::string, std::string> records_by_probe;
  for (const ItemResult& item : merged.findings) {
    const auto* probe = std::get_if<records::ProbeResult>(&item.result);
    if (probe == nullptr || item.handed.empty()) {
      continue;
    }
    const std::string name = probe->probe.substr(0, probe->probe.find_first_of(" /"));
    if (!name.empty() && IsWordCharacter(name.front())) {
      records_by_probe[name] += Join(item.handed, "\n") + "\n";
    }
  }
  for (const auto& [name, text] : records_by_probe) {
    store.AddProbe(merged.run.tree, name, text);
  }
}

}  // namespace

bool RanOn(const Merged& merged, const Workspace& workspace, const Snapshot& snapshot) {
  if (TreeId(snapshot.tree) == merged.run.tree) {
    return true;
  }
  const auto then = IsDigest(merged.run.tree) ? Store(workspace.state()).FindTree(merged.run.tree) : std::nullopt;
  const Strings noted = workspace.Created();
  const NameSet created(noted.begin(), noted.end());
  return then && std::ranges::all_of(Differences(*then, snapshot.tree), [&](const Entry& entry) {
           return created.contains(entry.path) && FindEntry(*then, entry.path) == nullptr;
         });
}

void ImportResults(const Merged& merged, const Workspace& workspace, const Snapshot& snapshot) {
  const Store store(workspace.state());
  ImportGates(merged, workspace.config(), store);
  ImportCuratedMutants(merged, ReadPatches(workspace, snapshot), store);
  if (store.AddTree(snapshot.tree) == merged.run.tree) {
    ImportProbes(merged, store);
  }
  if (!merged.generated) {
    return;
  }
  const records::GeneratedSummary& summary = merged.generated->summary;
  if (IsDigest(summary.digest) && summary.digest == DigestOfGates(workspace.config(), snapshot.tree, summary.gates)) {
    store.Add(*merged.generated);
  }
}

}  // namespace assay
