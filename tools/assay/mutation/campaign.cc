#include "tools/assay/mutation/campaign.h"

#include <algorithm>
#include <memory>

#include "tools/assay/base/parallel.h"
#include "tools/assay/mutation/curated/apply.h"
#include "tools/assay/process/interrupt.h"
#include "tools/assay/sandbox/readiness.h"
#include "tools/assay/store/store.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

using records::MutantResult;
using records::Outcome;

constexpr std::size_t kMaxChangeBytes = 2000;

fs::path TestList(const Workspace& workspace, const std::string& gate, const char* which) {
  return workspace.state() / "tests" / (gate + which);
}

NameSet ReadNames(const fs::path& file) {
  const std::string text = ReadIfPresent(file);
  const std::vector<std::string_view> names = Split(text, '\0');
  return {names.begin(), names.end()};
}

void WriteNames(const fs::path& file, const auto& names) {
  std::string text;
  for (const std::string& name : names) {
    text += name + '\0';
  }
  WriteAtomic(file, text);
}

struct Mutant {
  const Patch* patch;
  const Gate* gate;
  Overlay overlay;
  MutantResult result;
  bool tried = false;
};

class Campaign {
 public:
  Campaign(Lab& lab, const CampaignOptions& options, const std::function<void(const MutantResult&)>& done)
      : lab_(lab), options_(options), done_(done), benches_(options.jobs) {}

  void Run(const std::vector<Patch>& patches) {
    if (options_.old_tests) {
      old_commit_ = workspace_.git().Commit(*options_.old_tests);
    }
    std::vector<Mutant> mutants;
    for (const Patch& patch : patches) {
      mutants.push_back(Plan(patch));
    }
    std::ranges::stable_sort(mutants, {}, &Mutant::gate);  // A worker keeps one gate's baseline at a time.

    const auto pass = [&](const std::function<bool(const Mutant&)>& wanted,
                          const std::function<void(Mutant&, Bench&)>& step) {
      std::vector<Mutant*> queue;
      for (Mutant& mutant : mutants) {
        if (wanted(mutant)) {
          queue.push_back(&mutant);
        }
      }
      ParallelFor(queue.size(), options_.jobs, [&](std::size_t i, int worker) {
        if (!benches_[worker]) {
          benches_[worker] = std::make_unique<Bench>(lab_, worker);
        }
        step(*queue[i], *benches_[worker]);
        Record(*queue[i]);
      });
    };
    for (Mutant& mutant : mutants) {
      if (mutant.tried) {
        Record(mutant);
      }
    }
    pass([](const Mutant& mutant) { return !mutant.tried; }, [&](Mutant& mutant, Bench& bench) { Try(mutant, bench); });
    if (!options_.old_tests) {
      return;
    }
    const Overlay old_tests =
        OverlayOfCommit(workspace_.git(), old_commit_, lab_.snapshot.tree, TestFiles(workspace_.config()));
    pass([&](const Mutant& mutant) { return WantsOldTests(mutant); },
         [&](Mutant& mutant, Bench& bench) { TryOldTests(mutant, bench, old_tests); });
  }

 private:
  Mutant Plan(const Patch& patch) {
    const Gate& gate = workspace_.config().GateNamed(patch.gate);
    CheckInputPatterns(workspace_.config(), gate, lab_.snapshot.tree);
    Mutant mutant{&patch, &gate};
    MutantResult& result = mutant.result;
    result = {.mutant = patch.name,
              .gate = gate.name,
              .defect = patch.defect,
              .digest = digests_.Of(gate),
              .patch = patch.id};
    try {
      Applied applied = ApplyPatch(workspace_.root(), lab_.snapshot, patch);
      mutant.overlay = std::move(applied.overlay);
      if (applied.problem.empty()) {
        result.files = CheckReadiness(workspace_, lab_.snapshot, gate);
        Reuse(mutant);
        return mutant;
      }
      result.outcome = Outcome::kNotApplied;
      result.reason = applied.problem;
    } catch (const NotMeasured& error) {
      result.reason = Printable(error.what());
    }
    mutant.tried = true;
    return mutant;
  }

  // A build may have failed for want of disk, so that is tried again.
  void Reuse(Mutant& mutant) const {
    const MutantResult& now = mutant.result;
    const std::optional<MutantResult> then =
        options_.fresh ? std::nullopt : store_.FindMutant(now.digest, now.mutant, now.patch);
    if (then && then->outcome == Outcome::kTimeout && then->limits != workspace_.config().mutants.LimitsText()) {
      return;
    }
    if (!then || !Ran(*then) || then->files != now.files ||
        !MachineHas(*mutant.gate, {then->card, then->compute, then->driver})) {
      return;
    }
    mutant.result = *then;
    mutant.result.reused = mutant.tried = true;
  }

  static bool Ran(const MutantResult& result) {
    return result.outcome != Outcome::kNotMeasured && result.outcome != Outcome::kNotBuilt &&
           result.outcome != Outcome::kNotApplied;
  }

  bool WantsOldTests(const Mutant& mutant) const {
    return options_.old_tests && Ran(mutant.result) && mutant.result.old_tests != old_commit_;
  }

  fs::path Folder(const Mutant& mutant) const { return workspace_.state() / "mutants" / mutant.patch->name; }

  void Try(Mutant& mutant, Bench& bench) {
    MutantResult& result = mutant.result;
    result.reason = "interrupted";
    if (Interrupted()) {
      return;
    }
    const Baseline& baseline = bench.Prepare(*mutant.gate);
    result.baseline = Name(baseline.verdict());
    result.log = baseline.trial.log;
    result.reason = "the gate does not pass without the mutant: " + baseline.trial.reason;
    if (!baseline.passed()) {
      return;
    }

    lab_.working("mutant " + result.mutant);
    result.diff = Folder(mutant) / "diff";
    WriteAtomic(result.diff, mutant.patch->diff);
    const Trial trial = bench.Try(mutant.overlay, Folder(mutant));
    const Execution& execution = trial.execution;
    result.outcome = trial.outcome;
    result.reason = trial.outcome == Outcome::kSurvived ? "the gate passed with the defect in" : trial.reason;
    result.killed_by = execution.judgement.failed_tests;
    result.card = execution.cards.card;
    result.compute = execution.cards.compute;
    result.driver = execution.cards.driver;
    result.build_seconds = trial.build_seconds;
    result.seconds = execution.finished.seconds;
    result.log = trial.log;
    if (trial.outcome == Outcome::kTimeout) {
      result.limits = workspace_.config().mutants.LimitsText();
    }
    if (const Strings unkilled = Unkilled(*mutant.patch, result.killed_by);
        trial.outcome == Outcome::kKilled && !unkilled.empty()) {
      result.outcome = Outcome::kWrongReason;
      result.reason = Printable(fmt::format("{} did not fail; {}", Some(unkilled), trial.reason));
    }
    if (const std::size_t hunk = mutant.patch->diff.find("\n@@");
        result.outcome != Outcome::kKilled && hunk != std::string::npos) {
      result.change = Cut(mutant.patch->diff.substr(hunk + 1), kMaxChangeBytes);
    }
    if (!Ran(result)) {
      return result.killed_by.clear();
    }
    const std::scoped_lock lock(mutex_);
    NameSet red = ReadNames(TestList(workspace_, result.gate, ".red"));
    red.insert(result.killed_by.begin(), result.killed_by.end());
    WriteNames(TestList(workspace_, result.gate, ".red"), red);
    WriteNames(TestList(workspace_, result.gate, ".all"), baseline.trial.execution.judgement.passed_tests);
  }

  void TryOldTests(Mutant& mutant, Bench& bench, const Overlay& old_tests) {
    Outcome outcome = Outcome::kNotMeasured;
    const bool overlap =
        std::ranges::any_of(mutant.overlay, [&](const auto& item) { return old_tests.contains(item.first); });
    if (!overlap && !Interrupted() && bench.Prepare(*mutant.gate, old_tests).passed()) {
      lab_.working("old tests against " + mutant.result.mutant);
      outcome = bench.Try(mutant.overlay, Folder(mutant) / "old-tests").outcome;
    }
    mutant.result.old_tests = old_commit_;
    mutant.result.old_tests_outcome = Name(outcome);
  }

  void Record(Mutant& mutant) {
    const std::scoped_lock lock(mutex_);
    if (!mutant.result.reused) {
      mutant.result.finished_us = NowMicroseconds();
    }
    MutantResult stored = mutant.result;
    stored.reused = false;
    if (stored.old_tests_outcome == Name(Outcome::kNotMeasured)) {
      stored.old_tests.clear();  // So that it is tried again.
    }
    store_.Add(stored);
    if (!WantsOldTests(mutant)) {
      done_(mutant.result);
    }
  }

  Lab& lab_;
  const Workspace& workspace_ = lab_.workspace;
  const CampaignOptions& options_;
  const std::function<void(const MutantResult&)>& done_;
  const Store store_{workspace_.state()};
  Digests digests_{workspace_.config(), lab_.snapshot.tree};
  std::vector<std::unique_ptr<Bench>> benches_;
  std::string old_commit_;
  std::mutex mutex_;
};

}  // namespace

void RunCampaign(Lab& lab, const std::vector<Patch>& patches, const CampaignOptions& options,
                 const std::function<void(const MutantResult&)>& done) {
  Campaign(lab, options, done).Run(patches);
}

std::optional<records::UnprovenTests> Unproven(const Workspace& workspace, const std::string& gate) {
  const NameSet all = ReadNames(TestList(workspace, gate, ".all")), red = ReadNames(TestList(workspace, gate, ".red"));
  if (all.empty()) {
    return std::nullopt;
  }
  records::UnprovenTests unproven{.gate = gate, .of = std::ssize(all)};
  std::ranges::set_difference(all, red, std::back_inserter(unproven.tests));
  return unproven;
}

std::vector<records::MutantCheck> CheckPatches(const Workspace& workspace, const Snapshot& snapshot,
                                               const std::vector<Patch>& patches,
                                               const std::vector<const Gate*>& gates) {
  std::vector<records::MutantCheck> checks;
  for (const Patch& patch : patches) {
    const std::string problem = ApplyPatch(workspace.root(), snapshot, patch).problem;
    checks.push_back({patch.name, patch.gate, problem.empty() ? Verdict::kPass : Verdict::kFail, problem});
  }
  for (const Gate* gate : gates) {
    if (std::ranges::count(patches, gate->name, &Patch::gate) == 0) {
      checks.push_back({"", gate->name, Verdict::kFail, "the gate has no mutant"});
    }
  }
  return checks;
}

}  // namespace assay
