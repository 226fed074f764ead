#include "tools/assay/policy/update_body.h"

#include <algorithm>

#include "tools/assay/evidence/block.h"
#include "tools/assay/policy/collect.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

Tree WithoutUntracked(const Snapshot& snapshot) {
  const NameSet untracked(snapshot.untracked.begin(), snapshot.untracked.end());
  Tree tree = snapshot.tree;
  std::erase_if(tree, [&](const Entry& entry) { return untracked.contains(entry.path); });
  return tree;
}

// A commit's content, under its own config.
class CommitInputs {
 public:
  CommitInputs(const Git& git, const std::string& commit)
      : config_(ConfigAt(git, commit).value_or(Config())), tree_(git.TreeOf(commit)), digests_(config_, tree_) {}

  const Tree& tree() const { return tree_; }

  bool Match(const std::string& gate_name, const std::string& digest) {
    const Gate* gate = config_.Find(gate_name);
    return gate != nullptr && digest == digests_.Of(*gate);
  }

 private:
  const Config config_;
  const Tree tree_;
  Digests digests_;
};

// Whether a result from some block is about the content that is here, or about the one that is pushed.
class CurrentInputs {
 public:
  CurrentInputs(const Workspace& workspace, const Snapshot& snapshot, const std::optional<std::string>& pushed)
      : config_(workspace.config()),
        tree_before_runs_(TreeBeforeRuns(workspace, snapshot)),
        tracked_tree_(WithoutUntracked(snapshot)),
        now_(config_, snapshot.tree),
        before_runs_(config_, tree_before_runs_),
        tracked_(config_, tracked_tree_),
        tree_ids_{TreeId(snapshot.tree), TreeId(tree_before_runs_)} {
    for (const Entry& entry : snapshot.tree) {
      blob_ids_.insert(entry.id);
    }
    if (pushed) {
      for (const Entry& entry : pushed_.emplace(workspace.git(), *pushed).tree()) {
        blob_ids_.insert(entry.id);
      }
      tree_ids_.insert(TreeId(pushed_->tree()));
    }
  }

  bool IsTreeOf(const GateResult& result) const { return tree_ids_.contains(result.tree); }

  bool Match(const GateResult& result) {
    return Match(result.gate, result.digest, result.verdict == Verdict::kFail || result.lost);
  }

  bool Match(const MutantResult& mutant) {
    return blob_ids_.contains(mutant.patch) &&
           Match(mutant.gate, mutant.digest, VerdictOf(mutant.outcome) == Verdict::kFail);
  }

  bool Match(const records::FailFirst& proof) {
    return Match(proof.gate, proof.digest, proof.verdict == Verdict::kFail);
  }

 private:
  bool Match(const std::string& gate_name, const std::string& digest, bool failed) {
    return MatchHere(gate_name, digest, failed) || (pushed_ && pushed_->Match(gate_name, digest));
  }

  // A stray file here must not cost the body a failure on what will be committed.
  bool MatchHere(const std::string& gate_name, const std::string& digest, bool failed) {
    const Gate& gate = config_.GateNamed(gate_name);
    return digest == now_.Of(gate) || digest == before_runs_.Of(gate) || (failed && digest == tracked_.Of(gate));
  }

  const Config& config_;
  const Tree tree_before_runs_, tracked_tree_;
  Digests now_, before_runs_, tracked_;
  NameSet tree_ids_;
  std::optional<CommitInputs> pushed_;
  std::set<std::string_view> blob_ids_;
};

// The gates that a block has results for and the config lacks.
Strings UnknownGates(const Evidence& block, const Config& config) {
  NameSet gates;
  const auto add_gates_of = [&](const auto& results) {
    for (const auto& result : results) {
      gates.insert(result.gate);
    }
  };
  add_gates_of(block.results);
  add_gates_of(block.mutants);
  add_gates_of(block.proofs);
  std::erase_if(gates, [&](const std::string& gate) { return config.Find(gate) != nullptr; });
  return {gates.begin(), gates.end()};
}

// What the new block holds, against which an earlier one is weighed.
class NewBlock {
 public:
  NewBlock(const std::string& text, CurrentInputs& current)
      : block_(text.empty() ? Evidence() : BlockReader().Read(FindBlocks(text).front())), current_(current) {
    for (const GateResult& result : block_.results) {
      results_[result.digest].push_back(&result);
    }
    for (const MutantResult& mutant : block_.mutants) {
      mutants_[{mutant.digest, mutant.patch}].push_back(&mutant);
    }
    for (const records::FailFirst& proof : block_.proofs) {
      proofs_[proof.digest] = &proof;
    }
  }

  bool Replaces(const Evidence& old) {
    const bool other_signer =
        !old.seals.empty() && std::ranges::count(block_.seals, old.seals.front().key, &Seal::key) == 0;
    const auto still_counts = [&](const auto& result) {
      return IsMeasured(result) && current_.Match(result) && (other_signer || !Covers(result));
    };
    return std::ranges::none_of(old.results, still_counts) && std::ranges::none_of(old.mutants, still_counts) &&
           std::ranges::none_of(old.proofs, still_counts) && !HasOtherMeasurements(old);
  }

 private:
  // Of a kind that the new block lacks, such as another machine's probes. They name no content, so they stand unless
  // the block's results show that it is of another tree.
  bool HasOtherMeasurements(const Evidence& old) const {
    NameSet kinds;
    for (const std::string& line : block_.measurements) {
      kinds.insert(records::KindOfLine(line));
    }
    const auto is_other = [&](const std::string& line) { return !kinds.contains(records::KindOfLine(line)); };
    const auto is_of_this_tree = [&](const GateResult& result) { return current_.IsTreeOf(result); };
    return std::ranges::any_of(old.measurements, is_other) &&
           (old.results.empty() || std::ranges::any_of(old.results, is_of_this_tree));
  }

  static bool IsMeasured(const GateResult& result) { return result.verdict != Verdict::kNotMeasured || result.lost; }
  static bool IsMeasured(const MutantResult& mutant) { return mutant.outcome != Outcome::kNotMeasured || mutant.lost; }
  static bool IsMeasured(const records::FailFirst& proof) { return proof.verdict != Verdict::kNotMeasured; }

  // A failure must be in the new block too, even one that a later pass answers. A run that seemed lost may since have
  // ended. A pass must no longer decide.
  bool Covers(const GateResult& old) {
    Results results = results_[old.digest];
    if (old.verdict == Verdict::kFail) {
      return std::ranges::any_of(results, [&](const GateResult* result) {
        return result->verdict == Verdict::kFail && result->finished_us == old.finished_us && result->card == old.card;
      });
    }
    if (old.lost) {
      return std::ranges::any_of(results, [&](const GateResult* result) {
        return IsMeasured(*result) && result->finished_us >= old.finished_us;
      });
    }
    results.insert(results.begin(), &old);
    const auto block_of = [&](const GateResult* result) -> std::size_t { return result == &old ? 0 : 1; };
    return std::ranges::count(DecideAcrossBlocks(results, block_of, now_us_).deciding, &old) == 0;
  }

  bool Covers(const MutantResult& old) {
    MutantResults results = mutants_[{old.digest, old.patch}];
    if (old.lost) {
      return std::ranges::any_of(results, [&](const MutantResult* now) { return now->finished_us >= old.finished_us; });
    }
    results.insert(results.begin(), &old);
    return std::ranges::count(DecideMutant(results, now_us_), &old) == 0;
  }

  bool Covers(const records::FailFirst& old) {
    const records::FailFirst* proof = proofs_[old.digest];
    return proof != nullptr && IsMeasured(*proof) && proof->finished_us >= old.finished_us;
  }

  const Evidence block_;
  CurrentInputs& current_;
  const std::int64_t now_us_ = NowMicroseconds();
  std::map<std::string, Results> results_;                                // By digest.
  std::map<std::pair<std::string, std::string>, MutantResults> mutants_;  // By digest and patch.
  std::map<std::string, const records::FailFirst*> proofs_;               // By digest.
};

// Nothing for a block that cannot be judged here.
std::optional<Evidence> ReadEarlierBlock(const BlockText& block, const Config& config, const Progress& remark) {
  if (!block.whole) {
    throw Refused(fmt::format("the evidence block at line {} has no end; paste it again, or remove it", block.line));
  }
  std::string problem;
  try {
    Evidence evidence = BlockReader().Read(block);
    const Strings unknown = UnknownGates(evidence, config);
    if (unknown.empty()) {
      return evidence;
    }
    problem = fmt::format("has results for {}, which {} lacks", Some(unknown), kConfigName);
  } catch (const Refused& error) {
    problem = fmt::format("{}; `assay verify` refuses the text until that is mended", error.what());
  }
  remark(Printable(fmt::format("note: the evidence block at line {} stays, because it {}", block.line, problem)));
  return std::nullopt;
}

}  // namespace

std::string UpdateBody(const std::string& body, const std::string& block, const Workspace& workspace,
                       const Snapshot& snapshot, const Progress& remark, const std::optional<std::string>& pushed) {
  CurrentInputs current(workspace, snapshot, pushed);
  NewBlock new_block(block, current);
  const std::string line_end = Contains(body, "\r\n") ? "\r\n" : "\n";
  std::string to_insert = ReplaceAll(std::string(Trim(block)), "\n", line_end);
  std::string updated;
  std::size_t copied = 0;
  for (const BlockText& found : FindBlocks(body)) {
    const std::optional<Evidence> old =
        found.quoted ? std::nullopt : ReadEarlierBlock(found, workspace.config(), remark);
    if (old && new_block.Replaces(*old)) {
      const auto start = static_cast<std::size_t>(found.text.data() - body.data());
      updated += body.substr(copied, start - copied) + std::exchange(to_insert, "");
      copied = start + found.text.size();
    }
  }
  updated += body.substr(copied);
  if (to_insert.empty()) {
    return updated;
  }
  while (!updated.empty() && !updated.ends_with(line_end + line_end)) {
    updated += line_end;
  }
  return updated + to_insert + line_end;
}

}  // namespace assay
