#include "tools/assay/mutation/prove/prove.h"

#include <algorithm>
#include <ranges>

#include "tools/assay/mutation/curated/inline_tests.h"
#include "tools/assay/mutation/curated/patch.h"
#include "tools/assay/mutation/worker.h"
#include "tools/assay/source/rust.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

using records::FailFirst;
using records::Outcome;

class Prover {
 public:
  Prover(const Context& context, const ChangeToProve& change) : context_(context), change_(change) {}

  bool HasChangedTest(const Gate& gate) const { return !Inputs(context_.config, gate).Among(change_.tests).empty(); }

  // Returns whether the gate passes on both sides.
  bool Prove(const Gate& gate, FailFirst& proof) {
    if (!HasChangedTest(gate)) {
      throw NotMeasured(
          "the change adds or edits no test file and no Rust test; `[mutants] tests` says which files are tests");
    }
    context_.host.KeyOf(gate);
    if (!worker_) {
      old_code_ = change_.old_code();
      worker_.emplace(context_, tester_, 0);
    }
    const RunResult& head = worker_->Baseline(gate);
    proof.after_passed = head.judgement.passed;
    if (!head.passed()) {
      proof.verdict = VerdictOfBaseline(gate, head);
      proof.reason = "the gate does not pass with the change: " + WhyBaselineFailed(gate, head);
      proof.log = head.log;
      return false;
    }
    context_.activity(gate.name + " on the old code");
    Conclude(gate, head.judgement, worker_->Test(old_code_, context_.store.state() / "fail-first" / gate.name), proof);
    return proof.verdict == Verdict::kFail;
  }

 private:
  void Conclude(const Gate& gate, const Judgement& after, const Trial& trial, FailFirst& proof) const {
    const bool red = IsCaught(trial.outcome);
    const RunResult& whole = red ? trial.first : trial.last;  // A rerun may have had only the tests that failed.
    proof.log = trial.last.log;
    if (trial.outcome == Outcome::kNotBuilt) {
      throw NotMeasured("the tests do not build on the old code: " + trial.reason);
    }
    if (trial.outcome == Outcome::kNotMeasured) {
      throw NotMeasured("the old code was not measured: " + trial.reason);
    }

    proof.failed_before = trial.killed_by;
    proof.before_failed = std::ssize(trial.killed_by);
    proof.before_passed = whole.judgement.passed;
    const std::string unnamed_failure = red && trial.killed_by.empty() ? " (" + trial.reason + ")" : "";
    proof.reason = fmt::format("before: {} failed, {} passed{}; after: {} passed", proof.before_failed,
                               proof.before_passed, unnamed_failure, after.passed);
    if (red) {
      RequireFailureOfTheTests(gate, after, proof);
    } else {
      RequireSameTests(whole.judgement, after, proof);
      proof.reason += "; the tests pass without the change";
    }
    proof.verdict = red ? Verdict::kPass : Verdict::kFail;
  }

  static void RequireSameTests(const Judgement& before, const Judgement& after, const FailFirst& proof) {
    Strings absent;
    std::ranges::set_difference(after.NamesOf(TestOutcome::kPassed), before.NamesAndParentsOf(TestOutcome::kPassed),
                                std::back_inserter(absent));
    if (!absent.empty()) {
      throw NotMeasured(fmt::format("{}; {} did not run on the old code", proof.reason, Some(absent)));
    }
  }

  void RequireFailureOfTheTests(const Gate& gate, const Judgement& after, const FailFirst& proof) const {
    if (proof.failed_before.empty()) {
      const Strings lacking = LackingInOldCode(gate);
      if (lacking.empty()) {
        return;
      }
      throw NotMeasured(fmt::format("{}; the old code lacks {}, which the command names; add it to `[mutants] tests`",
                                    proof.reason, Some(lacking)));
    }
    Strings mended;
    std::ranges::set_intersection(after.NamesAndParentsOf(TestOutcome::kPassed), proof.failed_before,
                                  std::back_inserter(mended));
    if (mended.empty()) {
      throw NotMeasured(fmt::format("{}; {} did not run on the new code", proof.reason, Some(proof.failed_before)));
    }
  }

  // Files of the tree that the command names, and that the old code does not have.
  Strings LackingInOldCode(const Gate& gate) const {
    Env env = CurrentEnv();
    for (const auto& [name, value] : gate.env) {
      env[name] = ExpandVariables(value, CurrentEnv());
    }
    Strings lacking;
    for (const std::string& word : gate.command.Words(env)) {
      const std::string path = fs::path(word).lexically_normal();
      const auto old = old_code_.find(path);
      if (old != old_code_.end() && !old->second) {
        lacking.push_back(path);
      }
    }
    return lacking;
  }

  const Context& context_;
  const ChangeToProve& change_;
  MutantTester tester_{context_, 1};
  Overlay old_code_;
  std::optional<CopyWorker> worker_;
};

}  // namespace

ChangeToProve ChangeSince(const Workspace& workspace, const Snapshot& snapshot, const std::string& revision) {
  ChangeToProve change{workspace.git().RequireForkPoint(revision)};
  const auto tests =
      std::make_shared<const InlineTests>(workspace, snapshot, change.base, InlineTests::From::kWorkingTree);
  const auto is_present_test = [&snapshot, tests](const Entry& entry) {
    return tests->IsTestFile(entry) && FindEntry(snapshot.tree, entry.path) != nullptr;
  };
  change.tests = tests->edited();
  std::ranges::copy_if(Differences(workspace.git().TreeOf(change.base), snapshot.tree),
                       std::back_inserter(change.tests), is_present_test);
  SortTree(change.tests);
  change.old_code = [&workspace, &snapshot, tests, is_present_test, base = change.base] {
    // A test file that the change removes is put back, or the old build would miss it.
    Overlay old_code = OverlayOfCommit(workspace.git(), base, snapshot.tree, [&](const Entry& entry) {
      return !is_present_test(entry) && !IsPatch(workspace.config(), entry) && entry.path != kConfigName;
    });
    for (auto& [path, file] : old_code) {
      if (const auto source = tests->sources().find(path); file && source != tests->sources().end()) {
        file->bytes = WithRustTests(file->bytes, source->second);
      }
    }
    return old_code;
  };
  return change;
}

std::vector<FailFirst> Prove(const Context& context, const ChangeToProve& change, Gates gates, bool named) {
  Prover prover(context, change);
  const auto has_changed_test = [&](const Gate* gate) { return prover.HasChangedTest(*gate); };
  if (!named && std::ranges::any_of(gates, has_changed_test)) {
    std::erase_if(gates, std::not_fn(has_changed_test));
  }

  std::vector<FailFirst> proofs;
  std::vector<StartMark> marks;
  NameSet pass_on_both_sides;
  const WorkMeter::Counting counting(*context.meter, {"proof", std::ssize(gates)});
  for (const Gate* gate : gates) {
    FailFirst& proof =
        proofs.emplace_back(FailFirst{.gate = gate->name, .base = change.base, .digest = context.host.DigestOf(*gate)});
    marks.push_back(context.store.MarkStart(proof));
    try {
      if (prover.Prove(*gate, proof)) {
        pass_on_both_sides.insert(gate->name);
      }
    } catch (const NotMeasured& error) {
      proof.reason = Printable(error.what());
    }
    proof.finished_us = NowMicroseconds();
    context.meter->Finish();
  }
  if (!named && std::ranges::count(proofs, Verdict::kPass, &FailFirst::verdict) > 0) {
    std::erase_if(proofs, [&](const FailFirst& proof) { return pass_on_both_sides.contains(proof.gate); });
  }
  for (const FailFirst& proof : proofs) {
    context.store.Add(proof);
  }
  for (const StartMark& mark : marks) {
    mark.Remove();
  }
  return proofs;
}

}  // namespace assay
