#include "tools/assay/policy/collect.h"

#include <algorithm>

#include "records/gate_summary.h"
#include "records/trust_kinds.h"
#include "tools/assay/coverage/changes.h"
#include "tools/assay/evidence/sensitivity_section.h"
#include "tools/assay/evidence/skips.h"
#include "tools/assay/mutation/curated/patch.h"
#include "tools/assay/store/campaigns.h"
#include "tools/assay/store/store.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

constexpr std::size_t kMostSurvivors = 10, kMostChangeBytes = 600, kMostChangedFiles = 10;

void AddMeasurements(const Strings& lines, const Strings& except_kinds, Evidence& evidence) {
  std::ranges::copy_if(lines, std::back_inserter(evidence.measurements),
                       [&](const std::string& line) { return !Has(except_kinds, records::KindOfLine(line)); });
}

// As measurements, where `verify` never takes them for the results of curated mutants.
void AddCampaign(const GeneratedCampaign& campaign, const std::vector<const Gate*>& gates, Evidence& evidence) {
  const NameSet tried(campaign.summary.gates.begin(), campaign.summary.gates.end());
  if (std::ranges::none_of(gates, [&](const Gate* gate) { return tried.contains(gate->name); })) {
    return;
  }
  evidence.measurements.push_back(records::Write(campaign.summary));
  for (std::size_t i = 0; i < std::min(campaign.survivors.size(), kMostSurvivors); ++i) {
    const MutantResult& mutant = campaign.survivors[i];
    evidence.measurements.push_back(records::Write(records::GeneratedSurvivor{mutant.file, mutant.line, mutant.mutator,
                                                                              std::string(Name(mutant.outcome)),
                                                                              Cut(mutant.change, kMostChangeBytes)}));
  }
}

void AddSensitivity(const std::vector<records::KernelSensitivity>& kernels, const std::vector<const Gate*>& gates,
                    Evidence& evidence) {
  const auto was_tried = [&](const Gate* gate) { return Has(kernels.front().gates, gate->name); };
  if (!kernels.empty() && std::ranges::any_of(gates, was_tried)) {
    std::ranges::copy(SensitivityForBlock(kernels), std::back_inserter(evidence.measurements));
  }
}

class Collector {
 public:
  Collector(const Workspace& workspace, const Snapshot& snapshot)
      : config_(workspace.config()),
        tree_(snapshot.tree),
        store_(workspace.state()),
        tree_before_runs_(TreeBeforeRuns(workspace, snapshot)),
        now_(config_, tree_),
        before_runs_(config_, tree_before_runs_) {
    for (Patch& patch : ReadPatches(workspace, snapshot)) {
      patches_[patch.gate].push_back(std::move(patch));
    }
  }

  void AddProbes(Evidence& evidence) const {
    AddMeasurements(store_.Probes(TreeId(tree_)), {records::Witness::kKind.name}, evidence);
  }

  void AddGate(const Gate& gate, Evidence& evidence) {
    const Strings digests = DigestsOf(gate);
    if (const std::optional<std::string> current = store_.LatestDigest(gate.name, digests)) {
      AddRuns(gate, *current, evidence);
    } else if (const std::optional<std::string> stale = store_.LatestDigest(gate.name)) {
      AddRuns(gate, *stale, evidence);
      evidence.lapses.push_back(Staleness(gate, evidence.results.back()));
    } else {
      evidence.lapses.push_back({.gate = gate.name, .status = Status::kMissing});
    }
    AddMutants(gate, digests, evidence);
    if (const auto proof = store_.FindFailFirst(digests.front())) {
      evidence.proofs.push_back(*proof);
    }
  }

  GateLaunches Launches(const Gates& gates, Counting counting) {
    return ReadLaunches(store_, gates, [this](const Gate& gate) { return DigestsOf(gate); }, counting);
  }

  // A block with no watched result has nothing to say of launches.
  void AddChangedKernels(const Gates& gates, Evidence& evidence) {
    const std::optional<KernelChanges> changes =
        FindChanges(store_, GpuGatesDigest(config_, [this](const Gate& gate) { return before_runs_.Of(gate); }));
    if (!changes) {
      return;
    }
    const GateLaunches launches = Launches(gates, Counting::kPasses);
    const auto is_watched = [](const GateResult& result) { return result.launches >= 0; };
    if (std::ranges::any_of(evidence.results, is_watched)) {
      Coverage coverage = CoverageOfChanges(*changes, launches);
      evidence.comparisons.push_back(std::move(coverage.summary));
      evidence.changed_kernels = std::move(coverage.kernels);
    }
  }

 private:
  Strings DigestsOf(const Gate& gate) { return {now_.Of(gate), before_runs_.Of(gate)}; }

  void AddRuns(const Gate& gate, const std::string& digest, Evidence& evidence) const {
    std::vector<GateRun> runs = store_.Runs(gate.name, digest);
    Results results;
    for (GateRun& run : runs) {
      // A stored result may have only names, of which a block keeps few.
      run.result.skipped_ids = gate.require_on.empty() ? "" : SkippedIds(run.result);
      results.push_back(&run.result);
    }
    const Decision decision = Decide(results);
    for (const GateRun& run : runs) {
      const bool decides = std::ranges::count(decision.deciding, &run.result) > 0;
      const bool answers = std::ranges::count(decision.strict_answers, &run.result) > 0;
      if (decides || answers || run.result.verdict == Verdict::kFail || &run.result == decision.lost) {
        evidence.results.push_back(run.result);
      }
      if (decides) {
        AddMeasurements(run.handed, {records::GateSummary::kKind.name, records::KernelLaunches::kKind.name}, evidence);
      }
    }
  }

  // Under the first of the digests that has a measured result.
  std::optional<MutantResult> FindMutant(const Patch& patch, const Strings& digests) const {
    std::optional<MutantResult> chosen;
    for (const std::string& digest : digests) {
      std::optional<MutantResult> found = store_.FindMutant(digest, patch.name, patch.id);
      const bool unmeasured = !chosen || chosen->outcome == Outcome::kNotMeasured;
      if (found && unmeasured) {
        chosen = std::move(found);
      }
    }
    return chosen;
  }

  void AddMutants(const Gate& gate, const Strings& digests, Evidence& evidence) {
    std::vector<MutantResult> mutants;
    bool any_ran = false;
    for (const Patch& patch : patches_[gate.name]) {
      const std::optional<MutantResult> found = FindMutant(patch, digests);
      mutants.push_back(found.value_or(MutantResult{.mutant = patch.name, .gate = gate.name, .reason = "not run"}));
      any_ran = any_ran || found;
    }
    if (any_ran || config_.require_mutants) {
      evidence.mutants.insert(evidence.mutants.end(), mutants.begin(), mutants.end());
    }
  }

  const Tree& DifferencesSince(const std::string& tree_id) {
    if (!differences_.contains(tree_id)) {
      const std::optional<Tree> then = store_.FindTree(tree_id);
      differences_[tree_id] = then ? Differences(*then, tree_) : Tree();
    }
    return differences_.at(tree_id);
  }

  EvidenceStatus Staleness(const Gate& gate, const GateResult& result) {
    const Strings changed = Inputs(config_, gate).Among(DifferencesSince(result.tree));
    std::string what = changed.empty() ? "its inputs" : Some(changed);
    if (result.definition != DefinitionHash(gate)) {
      what = "its definition";
    }
    return {.gate = gate.name,
            .status = Status::kStale,
            .changed = First(changed, kMostChangedFiles),
            .reason = what + " changed after the run"};
  }

  const Config& config_;
  const Tree& tree_;
  const Store store_;
  const Tree tree_before_runs_;
  Digests now_, before_runs_;
  std::map<std::string, std::vector<Patch>> patches_;  // By gate.
  std::map<std::string, Tree> differences_;            // By the id of the earlier tree.
};

}  // namespace

Snapshot SnapWithoutTexts(const Workspace& workspace, const Strings& files) {
  Snapshot snapshot = workspace.Snap();
  Strings paths = workspace.Redirections();
  for (const std::string& file : files) {
    if (const std::optional<std::string> path = workspace.PathOf(file)) {
      paths.push_back(*path);
    }
  }
  for (const std::string& path : paths) {
    const bool tracked = FindEntry(snapshot.tree, path) != nullptr && !Has(snapshot.untracked, path);
    if (tracked || Has(snapshot.written, path)) {
      continue;
    }
    std::erase_if(snapshot.tree, [&](const Entry& entry) { return entry.path == path; });
    workspace.NoteWritten(workspace.root() / path);
    snapshot.written.push_back(path);
  }
  return snapshot;
}

Tree TreeBeforeRuns(const Workspace& workspace, const Snapshot& snapshot) {
  const Strings noted = workspace.Created();
  const NameSet created(noted.begin(), noted.end());
  const NameSet untracked(snapshot.untracked.begin(), snapshot.untracked.end());
  Tree tree = snapshot.tree;
  std::erase_if(tree, [&](const Entry& entry) {
    return created.contains(entry.path) && (!workspace.history() || untracked.contains(entry.path));
  });
  return tree;
}

Evidence CollectEvidence(const Workspace& workspace, const Snapshot& snapshot, const std::vector<const Gate*>& gates) {
  Collector collector(workspace, snapshot);
  Evidence evidence;
  if (const auto campaign = LatestCampaign(workspace, snapshot.tree)) {
    AddCampaign(*campaign, gates, evidence);
  }
  AddSensitivity(LatestSensitivity(workspace, snapshot.tree), gates, evidence);
  collector.AddProbes(evidence);
  for (const Gate* gate : gates) {
    collector.AddGate(*gate, evidence);
  }
  collector.AddChangedKernels(gates, evidence);
  return evidence;
}

GateLaunches CollectLaunches(const Workspace& workspace, const Snapshot& snapshot, const Gates& gates,
                             Counting counting) {
  return Collector(workspace, snapshot).Launches(gates, counting);
}

bool HasResults(const Evidence& evidence) {
  const bool a_mutant_ran =
      std::ranges::any_of(evidence.mutants, [](const MutantResult& mutant) { return mutant.finished_us != 0; });
  return a_mutant_ran || !evidence.results.empty() || !evidence.proofs.empty() || !evidence.measurements.empty();
}

Strings UntrackedInputs(const Evidence& evidence, const Snapshot& snapshot) {
  const NameSet untracked(snapshot.untracked.begin(), snapshot.untracked.end());
  NameSet inputs;
  for (const GateResult& result : evidence.results) {
    inputs.insert(result.untracked.begin(), result.untracked.end());
  }
  std::erase_if(inputs, [&](const std::string& path) {
    return !untracked.contains(path) && FindEntry(snapshot.tree, path) != nullptr;
  });
  return {inputs.begin(), inputs.end()};
}

}  // namespace assay
