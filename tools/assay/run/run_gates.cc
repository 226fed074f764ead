#include "tools/assay/run/run_gates.h"

#include <algorithm>
#include <mutex>
#include <ranges>

#include "tools/assay/base/parallel.h"
#include "tools/assay/run/gate_result.h"
#include "tools/assay/store/logs.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

using records::GateResult;

class GateRunner {
 public:
  GateRunner(const Context& context, const RunOptions& options, const std::function<void(const GateRun&)>& done)
      : context_(context), options_(options), done_(done) {}

  void Run(const Gates& gates) {
    Plan(gates);
    const auto kind = options_.clean ? SandboxOptions::Kind::kCleanCopy : SandboxOptions::Kind::kWorkTree;
    const std::unique_ptr<Sandbox> sandbox = context_.host.Open({.kind = kind, .gates = gates});
    for (Gates batch : Batches(*sandbox, gates)) {
      const auto exclusive =
          std::ranges::stable_partition(batch, [](const Gate* gate) { return !gate->needs.exclusive; });
      ParallelFor(batch.size() - exclusive.size(), options_.jobs,
                  [&](std::size_t i, int) { RunOne(*sandbox, *batch[i]); });
      for (const Gate* gate : exclusive) {
        RunOne(*sandbox, *gate);
      }
    }
  }

 private:
  struct Planned {
    RunRequest request;
    GateResult result;  // With what binds it to the content.
  };

  void Plan(const Gates& gates) {
    const Snapshot& snapshot = context_.snapshot;

    const std::string tree = context_.store.AddTree(snapshot.tree);
    Tree untracked;
    for (const std::string& path : snapshot.untracked) {
      untracked.push_back({path});
    }
    const InputIndex untracked_inputs(context_.config, untracked);
    for (const Gate* gate : gates) {
      Planned& planned = planned_[gate];
      planned.request = {
          .gate = gate, .limits = {gate->timeout_s}, .logs = NextLogFolder(context_.store.state(), gate->name)};
      planned.result = {.gate = gate->name,
                        .digest = context_.host.DigestOf(*gate),
                        .definition = DefinitionHash(*gate),
                        .tree = tree,
                        .narrowed = gate->inputs.has_value()};
      for (const Entry* entry : untracked_inputs.Of(*gate) | std::views::take(100)) {
        planned.result.untracked.push_back(entry->path);
      }
    }
  }

  std::vector<Gates> Batches(Sandbox& sandbox, const Gates& gates) {
    if (options_.jobs == 1) {
      return GroupByBuild(gates);
    }
    std::vector<RunRequest> requests;
    for (const Gate* gate : gates) {
      requests.push_back(planned_.at(gate).request);
    }
    return sandbox.BuildTogether(requests, [&](const Gate& unbuilt) { RunOne(sandbox, unbuilt); });
  }

  // The latest measured run on the same inputs, if it passed.
  std::optional<GateRun> LatestPass(const GateResult& planned) const {
    std::vector<GateRun> runs = context_.store.Runs(planned.gate, planned.digest);
    std::erase_if(runs, [](const GateRun& run) { return run.result.verdict == Verdict::kNotMeasured; });
    if (runs.empty() || runs.back().result.verdict != Verdict::kPass) {
      return std::nullopt;
    }
    return runs.back();
  }

  void RunOne(Sandbox& sandbox, const Gate& gate) {
    auto [request, result] = planned_.at(&gate);
    std::optional<GateRun> earlier = options_.reuse ? LatestPass(result) : std::nullopt;
    if (earlier) {
      request.earlier_pass = {earlier->result.key, earlier->result.programs};
    }

    const StartMark mark = context_.store.MarkStart(result);
    const RunResult ran = sandbox.Run(request);
    if (ran.stage == RunResult::Stage::kReused) {
      mark.Remove();
      earlier->result.reused = true;
      return Report(*earlier);
    }
    Describe(gate, ran, result);
    result.key = ran.key.Hash();
    const GateRun run{result, ran.handed};
    context_.store.Add(run);
    if (!ran.lost()) {
      mark.Remove();
    }
    Report(run);
  }

  void Report(const GateRun& run) {
    const std::scoped_lock lock(mutex_);
    done_(run);
  }

  const Context& context_;
  const RunOptions& options_;
  const std::function<void(const GateRun&)>& done_;
  std::map<const Gate*, Planned> planned_;
  std::mutex mutex_;
};

}  // namespace

void RunGates(const Context& context, const Gates& gates, const RunOptions& options,
              const std::function<void(const GateRun&)>& done) {
  GateRunner(context, options, done).Run(gates);
}

}  // namespace assay
