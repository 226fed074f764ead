#include "tools/assay/mutation/curated/run.h"

#include <algorithm>
#include <deque>
#include <ranges>

#include "tools/assay/base/parallel.h"
#include "tools/assay/mutation/curated/inline_tests.h"
#include "tools/assay/mutation/worker.h"
#include "tools/assay/source/rust.h"

namespace assay {
namespace {

using records::MutantResult;
using records::Outcome;

constexpr std::size_t kMaxChangeBytes = 2000;

struct Task {
  const CuratedMutant* mutant;
  const Gate* gate;
  MutantResult result;
};

// `Kills` may name a test, what it ran in, or both.
Strings AllNamesOfKillers(const Trial& trial) {
  Strings names = trial.killed_by;
  for (const TestResult& test : trial.last.judgement.tests) {
    if (test.outcome == TestOutcome::kFailed && std::ranges::binary_search(trial.killed_by, test.test)) {
      names.insert(names.end(), {test.parent, FullName(test)});
    }
  }
  return names;
}

// The items of the patch's `Kills` that name no test of the run.
Strings KillsWithoutATest(const Patch& patch, const RunResult& run) {
  Strings names;
  for (const TestResult& test : run.judgement.tests) {
    names.insert(names.end(), {test.test, test.parent, FullName(test)});
  }
  return Unkilled(patch, names);
}

// What to add to the reason when the patch's `Kills` names a test that did not run. Empty when all of them did.
std::string AdviceOnKills(const Patch& patch, const RunResult& baseline, const Trial& trial) {
  if (const Strings unknown = KillsWithoutATest(patch, baseline); !unknown.empty()) {
    return Printable(
        fmt::format("; the gate has no test named {}, so correct the patch's `Kills` line", Some(unknown)));
  }
  const Strings gone = trial.outcome == Outcome::kSurvived ? KillsWithoutATest(patch, trial.last) : Strings();
  return gone.empty() ? "" : Printable(fmt::format("; the patch also removes the test {}", Some(gone)));
}

// A mutant's files, with the old tests in those that hold tests. Nothing when it changes a test that they replace.
std::optional<Overlay> UnderOldTests(Overlay change, const OldTests& old_tests) {
  for (auto& [path, file] : change) {
    if (!old_tests.files.contains(path)) {
      continue;
    }
    const auto inside = old_tests.inside_sources.find(path);
    if (inside == old_tests.inside_sources.end() || !file || RustTestCode(file->bytes) != inside->second.new_tests) {
      return std::nullopt;
    }
    file->bytes = WithRustTests(file->bytes, inside->second.old_file);
  }
  return change;
}

class CuratedRun {
 public:
  CuratedRun(Campaign& campaign, const std::optional<OldTests>& old_tests)
      : campaign_(campaign), old_tests_(old_tests) {}

  void Run(const std::vector<CuratedMutant>& mutants) {
    std::vector<Task> tasks;
    for (const CuratedMutant& mutant : mutants) {
      tasks.push_back(Plan(mutant));
    }
    std::ranges::stable_sort(tasks, {}, &Task::gate);  // A worker keeps one gate's baseline at a time.
    std::optional<WorkMeter::Counting> counting;
    counting.emplace(*context_.meter, WorkMeter::Items{"mutant", std::ssize(tasks)});
    std::vector<Task*> open;
    for (Task& task : tasks) {
      if (!SettleWithoutRunning(task)) {
        open.push_back(&task);
      }
    }
    OnWorkers(open, &CuratedRun::Test);
    SaveTestHistories(tasks);

    open.clear();
    for (Task& task : tasks) {
      if (WantsOldTests(task)) {
        open.push_back(&task);
      }
    }
    counting.emplace(*context_.meter, WorkMeter::Items{"old-test run", std::ssize(open)});
    OnWorkers(open, &CuratedRun::TestWithOldTests);
  }

 private:
  Task Plan(const CuratedMutant& mutant) const {
    const Patch& patch = mutant.patch;
    const Gate& gate = context_.config.GateNamed(patch.gate);

    return {&mutant,
            &gate,
            {.mutant = patch.name,
             .gate = gate.name,
             .defect = patch.defect,
             .digest = context_.host.DigestOf(gate),
             .patch = patch.id}};
  }

  void OnWorkers(const std::vector<Task*>& tasks, void (CuratedRun::*step)(Task&, CopyWorker&)) {
    const int count = std::min(campaign_.jobs(), static_cast<int>(tasks.size()));
    while (std::ssize(workers_) < count) {
      workers_.emplace_back(context_, campaign_.tester(), static_cast<int>(workers_.size()));
    }
    ParallelFor(tasks.size(), count, [&](std::size_t i, int worker) { (this->*step)(*tasks[i], workers_[worker]); });
  }

  bool SettleWithoutRunning(Task& task) {
    const CuratedMutant& mutant = *task.mutant;
    if (!mutant.unreadable.empty()) {
      return Settle(task, {.reason = mutant.unreadable});
    }
    if (!mutant.applied.problem.empty()) {
      return Settle(task, {Outcome::kNotApplied, mutant.applied.problem});
    }
    try {
      const RunKey key = context_.host.KeyOf(*task.gate);
      task.result.files = key.files;
      task.result.key = campaign_.KeyOf(key, mutant.patch.id);
    } catch (const NotMeasured& error) {
      return Settle(task, {.reason = Printable(error.what())});
    }
    const std::optional<MutantResult> stored = campaign_.Reusable(task.result);
    if (!stored) {
      return false;
    }
    task.result = *stored;
    ReportUnlessOldTestsFollow(task);
    return true;
  }

  bool Settle(Task& task, const Trial& trial) {
    campaign_.Describe(trial, task.result);
    campaign_.Save(task.result);
    campaign_.Report(task.result);
    return true;
  }

  fs::path FolderOf(const Task& task) const { return context_.store.state() / "mutants" / task.result.mutant; }

  void Test(Task& task, CopyWorker& worker) {
    MutantResult& result = task.result;
    const RunResult& baseline = worker.Baseline(*task.gate);
    result.baseline = Name(VerdictOfBaseline(*task.gate, baseline));
    if (!baseline.passed()) {
      Settle(task, {.reason = "the gate does not pass without the mutant: " + WhyBaselineFailed(*task.gate, baseline),
                    .last = baseline});
      return;
    }
    NotePassing(*task.gate, baseline);

    context_.activity("mutant " + result.mutant);
    result.diff = FolderOf(task) / "diff";
    WriteAtomic(result.diff, task.mutant->patch.diff);
    const StartMark mark = context_.store.MarkStart(result);
    const Trial trial = worker.Test(task.mutant->applied.overlay, FolderOf(task));
    campaign_.Describe(trial, result);
    result.key = campaign_.KeyOf(trial.last.key, result.patch);  // It may have got other cards than were expected.
    HoldToPatch(task.mutant->patch, baseline, trial, result);
    campaign_.Save(result);
    if (!trial.last.lost()) {
      mark.Remove();
    }
    ReportUnlessOldTestsFollow(task);
  }

  static void HoldToPatch(const Patch& patch, const RunResult& baseline, const Trial& trial, MutantResult& result) {
    const Strings unkilled = Unkilled(patch, AllNamesOfKillers(trial));
    if (result.outcome == Outcome::kKilled && !unkilled.empty()) {
      result.outcome = Outcome::kWrongReason;
      result.reason = Printable(fmt::format("{} did not fail; {}", Some(unkilled), result.reason));
    }
    if (result.outcome == Outcome::kSurvived) {
      result.reason = "the gate passed despite the defect";
    }
    if (result.outcome == Outcome::kSurvived || result.outcome == Outcome::kWrongReason) {
      result.reason += AdviceOnKills(patch, baseline, trial);
    }
    const std::size_t hunk = patch.diff.find("\n@@");
    if (result.outcome != Outcome::kKilled && hunk != std::string::npos) {
      result.change = Cut(patch.diff.substr(hunk + 1), kMaxChangeBytes);
    }
  }

  bool WantsOldTests(const Task& task) const {
    if (!old_tests_ || !WasTried(task.result.outcome)) {
      return false;
    }
    return task.result.old_tests != old_tests_->commit || task.result.old_tests_outcome == Name(Outcome::kNotMeasured);
  }

  void ReportUnlessOldTestsFollow(const Task& task) {
    if (!WantsOldTests(task)) {
      campaign_.Report(task.result);
    } else if (task.result.reused) {
      context_.meter->Skip();
    } else {
      context_.meter->Finish();
    }
  }

  void TestWithOldTests(Task& task, CopyWorker& worker) {
    const std::optional<Overlay> change = UnderOldTests(task.mutant->applied.overlay, *old_tests_);
    Outcome outcome = Outcome::kNotMeasured;
    if (change && worker.Baseline(*task.gate, old_tests_->files).passed()) {
      context_.activity("old tests against " + task.result.mutant);
      outcome = worker.Test(*change, FolderOf(task) / "old-tests").outcome;
    }
    task.result.old_tests = old_tests_->commit;
    task.result.old_tests_outcome = Name(outcome);
    campaign_.Save(task.result);
    campaign_.Report(task.result);
  }

  void NotePassing(const Gate& gate, const RunResult& baseline) {
    const std::scoped_lock lock(mutex_);
    if (passing_.contains(&gate)) {
      return;
    }
    TestHistory history = context_.store.TestsOf(gate.name);
    history.passing = baseline.judgement.NamesOf(TestOutcome::kPassed);
    context_.store.Add(gate.name, history);
    passing_.insert(&gate);
  }

  void SaveTestHistories(const std::vector<Task>& tasks) const {
    std::map<std::string, NameSet> killers;
    for (const Task& task : tasks) {
      killers[task.gate->name].insert(task.result.killed_by.begin(), task.result.killed_by.end());
    }
    for (auto& [gate, tests] : killers) {
      TestHistory history = context_.store.TestsOf(gate);
      tests.insert(history.killers.begin(), history.killers.end());
      if (tests.size() == history.killers.size()) {
        continue;
      }
      history.killers.assign(tests.begin(), tests.end());
      context_.store.Add(gate, history);
    }
  }

  Campaign& campaign_;
  const Context& context_ = campaign_.context();
  const std::optional<OldTests>& old_tests_;

  std::deque<CopyWorker> workers_;
  std::mutex mutex_;
  std::set<const Gate*> passing_;  // Those whose passing tests are stored.
};

}  // namespace

std::vector<CuratedMutant> ApplyPatches(const fs::path& root, const Snapshot& snapshot,
                                        const std::vector<Patch>& patches) {
  std::vector<CuratedMutant> mutants;
  for (const Patch& patch : patches) {
    CuratedMutant& mutant = mutants.emplace_back(CuratedMutant{patch});
    try {
      mutant.applied = ApplyPatch(root, snapshot, patch);
    } catch (const NotMeasured& error) {
      mutant.unreadable = Printable(error.what());
    }
  }
  return mutants;
}

OldTests OldTestsOf(const Workspace& workspace, const Snapshot& snapshot, const std::string& revision) {
  const std::string commit = workspace.git().Commit(revision);
  const InlineTests tests(workspace, snapshot, commit, InlineTests::From::kCommit);
  OldTests old{commit, OverlayOfCommit(workspace.git(), commit, snapshot.tree,
                                       std::bind_front(&InlineTests::IsTestFile, &tests))};
  for (const auto& [path, source] : tests.sources()) {
    OverlayFile file = ReadOverlayFile(workspace.root() / path).value_or(OverlayFile());
    old.inside_sources[path] = {RustTestCode(file.bytes), source};
    file.bytes = WithRustTests(file.bytes, source);
    old.files[path] = std::move(file);
  }
  return old;
}

void RunCurated(Campaign& campaign, const std::vector<CuratedMutant>& mutants,
                const std::optional<OldTests>& old_tests) {
  CuratedRun(campaign, old_tests).Run(mutants);
}

std::optional<records::UnprovenTests> Unproven(const Store& store, const std::string& gate) {
  const TestHistory history = store.TestsOf(gate);
  if (history.passing.empty()) {
    return std::nullopt;
  }
  records::UnprovenTests unproven{.gate = gate, .of = std::ssize(history.passing)};
  std::ranges::set_difference(history.passing, history.killers, std::back_inserter(unproven.tests));
  return unproven;
}

}  // namespace assay
