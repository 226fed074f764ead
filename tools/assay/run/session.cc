#include "tools/assay/run/session.h"

#include <algorithm>
#include <mutex>

#include "tools/assay/base/parallel.h"
#include "tools/assay/process/interrupt.h"
#include "tools/assay/sandbox/build_graph.h"
#include "tools/assay/sandbox/ledger.h"
#include "tools/assay/sandbox/programs.h"
#include "tools/assay/sandbox/reach_back.h"
#include "tools/assay/sandbox/readiness.h"
#include "tools/assay/sandbox/scratch.h"
#include "tools/assay/tree/disturbance.h"
#include "tools/assay/tree/hash_cache.h"

namespace assay {
namespace {

using records::Build;

struct Task {
  Gate gate;
  GateRun run;
  bool finished = false;
};
using Group = std::vector<Task*>;

// A build sees its gate's variables, so they are part of what makes two builds the same.
std::vector<Group> ByBuild(std::vector<Task>& tasks) {
  std::vector<Group> groups;
  for (Task& task : tasks) {
    const auto same = std::ranges::find_if(groups, [&](const Group& group) {
      const Gate& other = group.front()->gate;
      return other.build.Text() == task.gate.build.Text() && (other.build.empty() || other.env == task.gate.env);
    });
    (same != groups.end() ? *same : groups.emplace_back()).push_back(&task);
  }
  return groups;
}

class Session {
 public:
  Session(const Workspace& workspace, const Snapshot& snapshot, const RunOptions& options,
          const std::function<void(const GateRun&)>& done)
      : workspace_(workspace), snapshot_(snapshot), options_(options), done_(done) {}

  void Run(const std::vector<const Gate*>& gates) {
    std::vector<Task> tasks = Plan(gates);
    workspace_.NoteCreated(workspace_.Redirections());
    for (Group& group : ByBuild(tasks)) {
      Each(group, [&](Task& task) { task.run.result.files = CheckReadiness(workspace_, snapshot_, task.gate); });
      if (!group.empty()) {
        options_.clean ? BuildClean(group) : BuildInPlace(group);
      }
      const auto alone = std::ranges::stable_partition(group, [](Task* task) { return !task->gate.needs.exclusive; });
      const auto measure = [&](Task& task) { Attempt(task, [&] { Measure(task); }); };
      ParallelFor(group.size() - alone.size(), options_.jobs, [&](std::size_t i, int) { measure(*group[i]); });
      for (Task* task : alone) {
        measure(*task);
      }
    }
    if (used_ledger_) {
      Ledger::NoteEnded(workspace_);
    }
  }

 private:
  std::vector<Task> Plan(const std::vector<const Gate*>& gates) {
    std::vector<Task> tasks;
    Digests digests(workspace_.config(), snapshot_.tree);
    const std::string tree = store_.AddTree(snapshot_.tree);
    Tree untracked;
    for (const std::string& path : snapshot_.untracked) {
      untracked.push_back({path});
    }
    for (const Gate* gate : gates) {
      CheckInputPatterns(workspace_.config(), *gate, snapshot_.tree);
      Task& task = tasks.emplace_back(*gate);
      task.gate.wait_timeout_s = options_.wait_s.value_or(gate->wait_timeout_s);
      task.run.result = {.gate = gate->name,
                         .runner = gate->rules.runner,
                         .command = gate->command.Text(),
                         .digest = digests.Of(*gate),
                         .definition = DefinitionHash(*gate),
                         .tree = tree,
                         .narrowed = gate->inputs.has_value(),
                         .untracked = First(Inputs(workspace_.config(), *gate).Among(untracked), 100)};
    }
    return tasks;
  }

  // Runs one step for a gate. A step that cannot measure finishes it.
  void Attempt(Task& task, const std::function<void()>& step) {
    try {
      if (Interrupted()) {
        throw NotMeasured("interrupted");
      }
      step();
    } catch (const NotMeasured& error) {
      task.run.result.verdict = Verdict::kNotMeasured;
      task.run.result.reason = Printable(error.what());
      task.run.handed.clear();
      Finish(task);
    }
  }

  // The same for a group, which loses its finished gates.
  void Each(Group& group, const std::function<void(Task&)>& step) {
    for (Task* task : group) {
      Attempt(*task, [&] { step(*task); });
    }
    std::erase_if(group, [](const Task* task) { return task->finished; });
  }

  void Finish(Task& task) {
    const std::scoped_lock lock(mutex_);
    task.finished = true;
    if (!task.run.result.reused) {
      task.run.result.finished_us = NowMicroseconds();
      store_.Add(task.run);
    }
    done_(task.run);
  }

  // Whether what the gate runs comes out of a build, assay's or another.
  bool Compiled(const Gate& gate) const {
    return !gate.build.empty() || gate.rules.runner == "ctest" || CommandBuilds(gate, place_) ||
           !BuiltPrograms(gate, place_, snapshot_).empty();
  }

  std::vector<fs::path> OutsideBuildFolders(const Group& group) const {
    std::vector<fs::path> folders;
    for (const Task* task : group) {
      const Env env = GateEnv(task->gate, place_);
      Strings words = task->gate.build.Words(env);
      std::ranges::copy(task->gate.command.Words(env), std::back_inserter(words));
      for (const std::string& word : words) {
        std::error_code absent;
        const fs::path path = fs::canonical(place_.root / word, absent);
        const std::optional<fs::path> folder =
            absent || Within(place_.root, path) ? std::nullopt : BuildFolderOf(path / "");
        if (folder && std::ranges::count(folders, *folder) == 0) {
          folders.push_back(*folder);
        }
      }
      if (const std::string target = Lookup(env, "CARGO_TARGET_DIR"); target.starts_with('/')) {
        folders.emplace_back(target);
      }
    }
    return folders;
  }

  void BuildInPlace(Group& group) {
    if (std::ranges::none_of(group, [&](const Task* task) { return Compiled(task->gate); })) {
      return;
    }
    FileLock lock(workspace_.state() / "build.lock");
    std::optional<Ledger> ledger;
    Each(group, [&](Task& task) {
      if (!ledger) {
        lock.Lock("a build", task.gate.build_timeout_s, options_.waiting);
        ledger.emplace(workspace_, snapshot_, OutsideBuildFolders(group));
      }
      if (Compiled(task.gate)) {
        ledger->RequireVisible(task.gate);
      }
    });
    if (!ledger) {
      return;
    }
    Place locked = place_;
    locked.locks.push_back(lock.fd());
    RunBuild(group, locked, Build::kIncremental);
    Each(group, [&](Task& task) { ledger->RequireRemade(task.gate, BuiltPrograms(task.gate, place_, snapshot_)); });
    ledger->NoteBuilt();
    used_ledger_ = true;
  }

  void BuildClean(Group& group) {
    if (!scratch_) {
      place_ = PlaceOf(scratch_.emplace(workspace_, snapshot_, "clean"));
    }
    scratch_->Taint();
    Each(group, [&](Task& task) {
      scratch_->Sync({});
      RequireSelfContained(workspace_, task.gate, place_);
    });
    RunBuild(group, place_, Build::kClean);
  }

  void RunBuild(Group& group, const Place& place, Build kind) {
    if (group.empty()) {
      return;
    }
    const Gate& gate = group.front()->gate;
    for (Task* task : group) {
      const bool builds = !gate.build.empty() || CommandBuilds(task->gate, place_);
      task->run.result.build = builds ? kind : Build::kNone;
    }
    if (gate.build.empty()) {
      return;
    }
    options_.working("building: " + gate.build.Text());
    const fs::path log = store_.NextLog(".build") / kLogName;
    const Ending ending = ExecuteBuild(gate, place, log).ending;
    if (ending.clean()) {
      return;
    }
    Each(group, [&](Task& task) {
      task.run.result.log = log;
      if (ending.kind == Ending::Kind::kInterrupted) {
        throw NotMeasured(ending.why);
      }
      RequireUndisturbed(task);
      task.run.result.verdict = Verdict::kFail;
      task.run.result.reason = "the build failed: " + ending.Text();
      Finish(task);
    });
  }

  void RequireUndisturbed(Task& task) {
    if (HashOutsideFiles(workspace_, task.gate) != task.run.result.files) {
      throw NotMeasured("one of its `files` changed during the run");
    }
    const std::scoped_lock lock(mutex_);
    const Disturbance disturbance =
        scratch_ ? Disturbance{scratch_->Rewritten()} : DisturbanceSince(workspace_, snapshot_);
    task.run.result.created = First(disturbance.created, 1000);
    workspace_.NoteCreated(disturbance.created);
    if (disturbance.edited.empty()) {
      return;
    }
    const Strings edited = Inputs(workspace_.config(), task.gate).Among(disturbance.edited);
    if (edited.empty()) {
      return;
    }
    throw NotMeasured(fmt::format(
        "{} changed during the run; run again, or declare it in `outputs` if the gate writes it", Some(edited)));
  }

  void Identify(Task& task, const std::vector<fs::path>& built) const {
    records::GateResult& result = task.run.result;
    result.programs = HashPrograms(built, place_.root, workspace_.state());
    const std::vector<fs::path> named = built.empty() ? NamedPrograms(task.gate, place_) : built;
    if (!named.empty()) {
      result.executable_sha256 = CachedSha256(workspace_.state(), named.front());
    }
  }

  bool Reuse(Task& task) {
    records::GateResult& now = task.run.result;
    std::optional<GateRun> latest;
    for (GateRun& run : store_.Runs(now.gate, now.digest)) {
      if (run.result.verdict != Verdict::kNotMeasured) {
        latest = std::move(run);
      }
    }
    if (!latest || latest->result.verdict != Verdict::kPass) {
      return false;
    }
    const records::GateResult& then = latest->result;
    Strings started;
    for (const std::string& program : then.programs) {
      started.push_back(place_.root / program.substr(program.find(' ') + 1));
    }
    Identify(task, BuiltPrograms(task.gate, place_, snapshot_, started));
    if (now.files != then.files || now.programs != then.programs || now.executable_sha256 != then.executable_sha256 ||
        !MachineHas(task.gate, {then.card, then.compute, then.driver})) {
      return false;
    }
    task.run = std::move(*latest);
    return task.run.result.reused = true;
  }

  void Measure(Task& task) {
    const Gate& gate = task.gate;
    const Config& config = workspace_.config();
    // A command that builds has no programs to speak of before it has run.
    const std::vector<fs::path> before =
        CommandBuilds(gate, place_) ? std::vector<fs::path>() : BuiltPrograms(gate, place_, snapshot_);
    if (!gate.build.empty() || options_.reuse) {
      Explained(task, [&] { CheckBuildGraph(config, gate, snapshot_, place_, before); });
    }
    if (options_.reuse && Reuse(task)) {
      return Finish(task);
    }
    const Strings hashed_before = HashPrograms(before, place_.root, workspace_.state());

    options_.working("running " + gate.name);
    const fs::path folder = store_.NextLog(gate.name);
    std::optional<OriginalWatch> watch;
    if (scratch_) {
      watch.emplace(workspace_, snapshot_, Overlay());
    }
    Execution execution = ExecuteGate(gate, place_, folder, {gate.timeout_s},
                                      [&](const std::string& text) { options_.waiting(gate.name + ": " + text); });
    Describe(gate, execution, task.run.result);
    task.run.result.log = folder / kLogName;
    task.run.handed = std::move(execution.handed);
    if (watch) {
      watch->RequireUnused();
    }

    const std::vector<fs::path> after = BuiltPrograms(gate, place_, snapshot_, execution.programs);
    Identify(task, after);
    RequireUndisturbed(task);
    if (!gate.build.empty() && !before.empty() && !Has(task.run.result.programs, hashed_before.front())) {
      throw NotMeasured("its program was replaced during the run; run again");
    }
    if (gate.build.empty() || after != before) {
      CheckBuildGraph(config, gate, snapshot_, place_, after);
    }
    Finish(task);
  }

  // An edit explains a program that is older than its source better than the build's own data does.
  void Explained(Task& task, const std::function<void()>& check) {
    try {
      check();
    } catch (const NotMeasured&) {
      RequireUndisturbed(task);
      throw;
    }
  }

  const Workspace& workspace_;
  const Snapshot& snapshot_;
  const RunOptions& options_;
  const std::function<void(const GateRun&)>& done_;
  const Store store_{workspace_.state()};
  Place place_{workspace_.root(), workspace_.state() / "turn"};
  std::optional<Scratch> scratch_;
  std::mutex mutex_;
  bool used_ledger_ = false;
};

}  // namespace

void RunGates(const Workspace& workspace, const Snapshot& snapshot, const std::vector<const Gate*>& gates,
              const RunOptions& options, const std::function<void(const GateRun&)>& done) {
  Session(workspace, snapshot, options, done).Run(gates);
}

}  // namespace assay
