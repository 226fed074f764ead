#include "tools/assay/policy/collect.h"

#include <algorithm>
#include <set>

#include "records/gate_summary.h"
#include "records/trust_kinds.h"
#include "tools/assay/evidence/block.h"
#include "tools/assay/evidence/listing.h"
#include "tools/assay/mutation/curated/patch.h"
#include "tools/assay/store/campaigns.h"
#include "tools/assay/store/store.h"

namespace assay {
namespace {

constexpr std::size_t kMostEarlierFailures = 20, kMostSurvivors = 10;

void AddRuns(const std::vector<GateRun>& runs, Evidence& evidence) {
  std::vector<const GateResult*> results;
  for (const GateRun& run : runs) {
    results.push_back(&run.result);
  }
  Decision decision = Decide(results);
  std::ranges::reverse(decision.earlier_failures);
  decision.earlier_failures.resize(std::min(decision.earlier_failures.size(), kMostEarlierFailures));
  for (const GateRun& run : runs) {
    const bool decides = std::ranges::count(decision.deciding, &run.result) > 0;
    if (decides || std::ranges::count(decision.earlier_failures, &run.result) > 0) {
      evidence.results.push_back(run.result);
    }
    for (const std::string& line : run.handed) {
      if (decides && records::KindOfLine(line) != records::GateSummary::kKind.name) {
        evidence.measurements.push_back(line);
      }
    }
  }
}

void AddMutants(const Store& store, const std::vector<Patch>& patches, const Gate& gate, const Strings& digests,
                bool required, Evidence& evidence) {
  std::vector<MutantResult> mutants;
  bool any = false;
  for (const Patch& patch : patches) {
    if (patch.gate != gate.name) {
      continue;
    }
    MutantResult& best =
        mutants.emplace_back(MutantResult{.mutant = patch.name, .gate = gate.name, .reason = "not run"});
    for (const std::string& digest : digests) {
      const std::optional<MutantResult> found = store.FindMutant(digest, patch.name, patch.id);
      if (found && best.outcome == Outcome::kNotMeasured) {
        best = *found;
      }
      any = any || found;
    }
  }
  if (any || required) {
    evidence.mutants.insert(evidence.mutants.end(), mutants.begin(), mutants.end());
  }
}

// As measurements, where `verify` never takes them for the results of curated mutants.
void AddCampaign(const GeneratedCampaign& campaign, const std::vector<const Gate*>& gates, Evidence& evidence) {
  if (std::ranges::none_of(gates, [&](const Gate* gate) { return Has(campaign.summary.gates, gate->name); })) {
    return;
  }
  evidence.measurements.push_back(records::Write(campaign.summary));
  for (std::size_t i = 0; i < std::min(campaign.survivors.size(), kMostSurvivors); ++i) {
    const MutantResult& mutant = campaign.survivors[i];
    evidence.measurements.push_back(records::Write(records::GeneratedSurvivor{
        mutant.file, mutant.line, mutant.mutator, std::string(Name(mutant.outcome)), Cut(mutant.change, 600)}));
  }
}

EvidenceStatus Staleness(const Store& store, const Config& config, const Gate& gate, const Tree& tree,
                         const GateResult& result) {
  const Strings changed = Inputs(config, gate).Among(Differences(store.FindTree(result.tree).value_or(tree), tree));
  const std::string what = result.definition != DefinitionHash(gate) ? "its definition"
                           : changed.empty()                         ? "its inputs"
                                                                     : Some(changed);
  return {.gate = gate.name,
          .status = Status::kStale,
          .changed = First(changed, 10),
          .reason = what + " changed after the run"};
}

struct Detail {
  std::size_t paths, names, reason_bytes, measurements;
};

// Paths on the author's machine are left out at any size.
Evidence Trimmed(Evidence evidence, const Detail& detail) {
  for (GateResult& result : evidence.results) {
    result.log.clear();
    result.programs.clear();
    result.reason = Cut(result.reason, detail.reason_bytes);
    result.command = Cut(result.command, detail.reason_bytes);
    for (Strings* names :
         {&result.failed_tests, &result.skipped_tests, &result.untracked, &result.created, &result.files}) {
      *names = First(*names, detail.names);
    }
  }
  for (MutantResult& mutant : evidence.mutants) {
    mutant.log = mutant.diff = mutant.defect = mutant.change = "";
    mutant.build_seconds = mutant.seconds = 0;
    mutant.files.clear();
    mutant.reason = VerdictOf(mutant.outcome) == Verdict::kPass ? "" : Cut(mutant.reason, detail.reason_bytes);
    mutant.killed_by = First(mutant.killed_by, std::min<std::size_t>(detail.names, 3));
  }
  for (records::FailFirst& proof : evidence.proofs) {
    proof.log.clear();
    proof.failed_before = First(proof.failed_before, detail.names);
  }
  evidence.measurements = First(evidence.measurements, detail.measurements);
  return evidence;
}

// What a run creates voids nothing.
Tree AsFound(const Workspace& workspace, const Snapshot& snapshot) {
  Tree as_found = snapshot.tree;
  Strings created = workspace.Created();
  std::ranges::sort(created);
  std::erase_if(as_found, [&](const Entry& entry) {
    return std::ranges::binary_search(created, entry.path) &&
           (!workspace.history() || Has(snapshot.untracked, entry.path));
  });
  return as_found;
}

}  // namespace

Evidence CollectEvidence(const Workspace& workspace, const Snapshot& snapshot, const std::vector<const Gate*>& gates) {
  const Config& config = workspace.config();
  const Store store(workspace.state());
  const Tree as_found = AsFound(workspace, snapshot);
  Digests now(config, snapshot.tree), before_runs(config, as_found);
  const std::vector<Patch> patches = ReadPatches(workspace, snapshot);

  Evidence evidence;
  if (const auto campaign = LatestCampaign(workspace, snapshot.tree)) {
    AddCampaign(*campaign, gates, evidence);
  }
  for (const std::string& line : store.Probes(TreeId(snapshot.tree))) {
    if (records::KindOfLine(line) != records::Witness::kKind.name) {
      evidence.measurements.push_back(line);
    }
  }
  for (const Gate* gate : gates) {
    const Strings digests = {now.Of(*gate), before_runs.Of(*gate)};
    const std::optional<std::string> current = store.LatestDigest(gate->name, digests);
    if (const std::optional<std::string> digest = current ? current : store.LatestDigest(gate->name)) {
      AddRuns(store.Runs(gate->name, *digest), evidence);
      if (!current) {
        evidence.lapses.push_back(Staleness(store, config, *gate, snapshot.tree, evidence.results.back()));
      }
    } else {
      evidence.lapses.push_back({.gate = gate->name, .status = Status::kMissing});
    }
    AddMutants(store, patches, *gate, digests, config.require_mutants, evidence);
    if (const auto proof = store.FindFailFirst(digests.front())) {
      evidence.proofs.push_back(*proof);
    }
  }
  return evidence;
}

std::string FitBlock(const Workspace& workspace, const Snapshot& snapshot, const Evidence& evidence,
                     std::size_t most_characters, const std::optional<std::string>& key_file) {
  std::map<std::string, std::optional<Tree>> trees;
  for (const GateResult& result : evidence.results) {
    if (!trees.contains(result.tree)) {
      trees[result.tree] = Store(workspace.state()).FindTree(result.tree);
    }
  }
  for (const Detail& detail : {Detail{4000, 20, 600, 200},
                               {2800, 20, 600, 200},
                               {2000, 20, 600, 200},
                               {1000, 10, 300, 100},
                               {400, 10, 300, 50},
                               {150, 3, 150, 20},
                               {50, 1, 80, 5},
                               {1, 0, 20, 0}}) {
    Evidence fitted = Trimmed(evidence, detail);
    for (const auto& [id, tree] : trees) {
      records::EvidenceTree& listing = fitted.trees.emplace_back();
      if (tree) {
        listing = Lister(*tree).List(std::max<std::size_t>(1, detail.paths / trees.size()));
      }
      listing.tree = id;
      for (const std::string& path : snapshot.written) {
        if (!tree || FindEntry(*tree, path) == nullptr) {
          listing.written.push_back(path);
        }
      }
    }
    std::string block = WriteBlock(fitted);
    if (block.size() >= most_characters || fitted.Payload().size() >= kMaxPayloadBytes / 4) {
      continue;
    }
    if (key_file) {
      block = WriteSignedBlock(fitted, *key_file);  // Only now, since each signature may need a touch.
    }
    if (block.size() < most_characters) {
      return block;
    }
  }
  throw Refused(fmt::format("these results do not fit in {} characters; make one block for each lane with --lane",
                            most_characters));
}

std::string UpdateBody(const std::string& body, const std::string& block, const Workspace& workspace,
                       const Snapshot& snapshot) {
  const Evidence fresh = BlockReader().Read(FindBlocks(block).front());
  const Config& config = workspace.config();
  const Tree &tree = snapshot.tree, as_found = AsFound(workspace, snapshot);
  const std::set<std::string> untracked(snapshot.untracked.begin(), snapshot.untracked.end());
  Tree tracked = tree;
  std::erase_if(tracked, [&](const Entry& entry) { return untracked.contains(entry.path); });
  Digests with_all(config, tree), before_runs(config, as_found), without_strays(config, tracked);
  // A stray file here must not cost the body a failure on what will be committed.
  const auto on_these_inputs = [&](const auto& old, Verdict verdict) {
    const Gate* gate = config.Find(old.gate);
    return gate != nullptr && (old.digest == with_all.Of(*gate) || old.digest == before_runs.Of(*gate) ||
                               (verdict == Verdict::kFail && old.digest == without_strays.Of(*gate)));
  };
  const auto current = [&](const GateResult& old) {
    return old.verdict != Verdict::kNotMeasured && on_these_inputs(old, old.verdict);
  };
  const auto adds_something = [&](const GateResult& old) {
    return current(old) && std::ranges::none_of(fresh.results, [&](const GateResult& now) {
             return now.digest == old.digest && (now.compute == old.compute || old.compute.empty()) &&
                    now.verdict != Verdict::kNotMeasured &&
                    (old.verdict == Verdict::kFail ? now.finished_us == old.finished_us
                                                   : now.finished_us >= old.finished_us);
           });
  };
  const auto adds_a_mutant = [&](const MutantResult& old) {
    return old.outcome != Outcome::kNotMeasured && on_these_inputs(old, VerdictOf(old.outcome)) &&
           std::ranges::count(tree, old.patch, &Entry::id) > 0 &&
           std::ranges::none_of(fresh.mutants, [&](const MutantResult& now) {
             return now.patch == old.patch && now.digest == old.digest && now.outcome != Outcome::kNotMeasured;
           });
  };
  const auto superseded = [&](const BlockText& found) {
    if (!found.whole) {
      throw Refused(fmt::format("the evidence block at line {} has no end; remove what is left of it", found.line));
    }
    try {
      const Evidence old = BlockReader().Read(found);
      const bool other_signer =
          !old.seals.empty() && std::ranges::count(fresh.seals, old.seals[0].key, &Seal::key) == 0;
      if (other_signer && std::ranges::any_of(old.results, current)) {
        return false;
      }
      return std::ranges::none_of(old.results, adds_something) && std::ranges::none_of(old.mutants, adds_a_mutant);
    } catch (const Refused&) {
      return true;
    }
  };

  const std::string eol = Contains(body, "\r\n") ? "\r\n" : "\n";
  std::string insert = ReplaceAll(std::string(Trim(block)), "\n", eol), updated;
  std::size_t copied = 0;
  for (const BlockText& found : FindBlocks(body)) {
    if (found.quoted || !superseded(found)) {
      continue;
    }
    const auto start = static_cast<std::size_t>(found.text.data() - body.data());
    updated += body.substr(copied, start - copied) + std::exchange(insert, "");
    copied = start + found.text.size();
  }
  updated += body.substr(copied);
  if (insert.empty()) {
    return updated;
  }
  while (!updated.empty() && !updated.ends_with(eol + eol)) {
    updated += eol;
  }
  return updated + insert + eol;
}

}  // namespace assay
