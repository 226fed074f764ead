#include "tools/assay/mutation/prove.h"

#include <algorithm>

#include "tools/assay/mutation/campaign.h"
#include "tools/assay/sandbox/readiness.h"
#include "tools/assay/store/store.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

using records::FailFirst;
using records::Outcome;

// Files of the tree that the command names, and that the old code does not have.
Strings Lacking(const Gate& gate, const fs::path& root, const Tree& tree, const Tree& old_tree, const Tree& tests) {
  Strings lacking;
  for (const std::string& word : gate.command.Words(GateEnv(gate, {root}))) {
    const std::string path = fs::path(word).lexically_normal();
    if (FindEntry(tree, path) != nullptr && FindEntry(old_tree, path) == nullptr && FindEntry(tests, path) == nullptr) {
      lacking.push_back(path);
    }
  }
  return lacking;
}

void Conclude(const Judgement& after, const Trial& trial, const Strings& lacking, FailFirst& proof) {
  const Judgement& before = trial.execution.judgement;
  proof.log = trial.log;
  if (trial.outcome == Outcome::kNotBuilt) {
    throw NotMeasured("the tests do not build on the old code: " + trial.reason);
  }
  if (trial.outcome == Outcome::kNotMeasured) {
    throw NotMeasured("the old code was not measured: " + trial.reason);
  }
  proof.before_failed = before.failed;
  proof.before_passed = before.passed;
  proof.failed_before = before.failed_tests;
  const bool red = trial.outcome != Outcome::kSurvived;
  proof.reason = fmt::format("before: {} failed, {} passed{}; after: {} passed", before.failed, before.passed,
                             red && before.failed == 0 ? " (" + trial.reason + ")" : "", after.passed);
  Strings absent, mended;
  std::ranges::set_intersection(after.passed_tests, before.failed_tests, std::back_inserter(mended));
  if (before.failed > 0 && mended.empty()) {
    throw NotMeasured(fmt::format("{}; {} did not run on the new code", proof.reason, Some(before.failed_tests)));
  }
  std::ranges::set_difference(after.passed_tests, before.passed_tests, std::back_inserter(absent));
  if (!red && !absent.empty()) {
    throw NotMeasured(fmt::format("{}; {} did not run on the old code", proof.reason, Some(absent)));
  }
  if (!red) {
    proof.reason += "; the tests pass without the change";
  }
  if (red && before.failed == 0 && !lacking.empty()) {
    throw NotMeasured(fmt::format("{}; the old code lacks {}, which the command names; add it to `[mutants] tests`",
                                  proof.reason, Some(lacking)));
  }
  proof.verdict = red ? Verdict::kPass : Verdict::kFail;
}

}  // namespace

std::vector<FailFirst> Prove(Lab& lab, const std::string& base, const Strings& gate_names, const Strings& lanes) {
  const Workspace& workspace = lab.workspace;
  const Config& config = workspace.config();
  const Tree& tree = lab.snapshot.tree;
  const std::string commit = workspace.git().Commit(base);
  const auto is_test = TestFiles(config);
  const Tree old_tree = workspace.git().TreeOf(commit);
  Tree tests = Differences(old_tree, tree);
  std::erase_if(tests, [&](const Entry& entry) { return !is_test(entry) || FindEntry(tree, entry.path) == nullptr; });

  std::vector<const Gate*> gates = config.Select(gate_names, lanes);
  const auto has_no_test = [&](const Gate* gate) { return Inputs(config, *gate).Among(tests).empty(); };
  if (gate_names.empty() && !std::ranges::all_of(gates, has_no_test)) {
    std::erase_if(gates, has_no_test);
  }

  std::optional<Bench> bench;
  std::optional<Overlay> old_code;
  Digests digests(config, tree);
  std::vector<FailFirst> proofs;
  NameSet bystanders;
  for (const Gate* gate : gates) {
    CheckInputPatterns(config, *gate, tree);
    FailFirst& proof = proofs.emplace_back(FailFirst{.gate = gate->name, .base = commit, .digest = digests.Of(*gate)});
    try {
      if (has_no_test(gate)) {
        throw NotMeasured("the change adds or edits no test file; `[mutants] tests` says which files are tests");
      }
      CheckReadiness(workspace, lab.snapshot, *gate);
      if (!old_code) {
        old_code = OverlayOfCommit(workspace.git(), commit, tree, [&](const Entry& entry) {
          // A test file that the change removes stays, or the old build would miss it.
          return (!is_test(entry) || FindEntry(tree, entry.path) == nullptr) && !IsPatch(config, entry) &&
                 entry.path != kConfigName;
        });
      }
      if (!bench) {
        bench.emplace(lab, 0);
      }
      const Baseline& head = bench->Prepare(*gate);
      proof.after_passed = head.trial.execution.judgement.passed;
      if (head.passed()) {
        lab.working(gate->name + " on the old code");
        Conclude(head.trial.execution.judgement, bench->Try(*old_code, workspace.state() / "fail-first" / gate->name),
                 Lacking(*gate, workspace.root(), tree, old_tree, tests), proof);
        if (proof.verdict == Verdict::kFail) {
          bystanders.insert(gate->name);
        }
      } else {
        proof.verdict = head.verdict();
        proof.reason = "the gate does not pass with the change: " + head.trial.reason;
        proof.log = head.trial.log;
      }
    } catch (const NotMeasured& error) {
      proof.reason = Printable(error.what());
    }
    proof.finished_us = NowMicroseconds();
  }
  if (gate_names.empty() && std::ranges::count(proofs, Verdict::kPass, &FailFirst::verdict) > 0) {
    std::erase_if(proofs, [&](const FailFirst& proof) { return bystanders.contains(proof.gate); });
  }
  for (const FailFirst& proof : proofs) {
    Store(workspace.state()).Add(proof);
  }
  return proofs;
}

}  // namespace assay
