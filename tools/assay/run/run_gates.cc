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
    const SandboxOptions clean{SandboxOptions::Kind::kClean, "clean"};
    const std::unique_ptr<Sandbox> sandbox = context_.host.Open(options_.clean ? clean : SandboxOptions());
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
      planned.request = {.gate = gate,
                         .limits = {gate->timeout_s},
                         .logs = NextLogFolder(context_.store.state(), gate->name),
                         .any_inputs = options_.any_inputs};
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

  std::optional<GateRun> LatestMeasured(const std::string& gate, const std::string& digest) const {
    std::vector<GateRun> runs = context_.store.Runs(gate, digest);
    std::erase_if(runs,
                  [](const GateRun& run) { return run.result.verdict == Verdict::kNotMeasured && !run.result.lost; });
    return runs.empty() ? std::nullopt : std::optional(runs.back());
  }

  // The latest measured run on the same inputs, or else on the latest that the gate ran on.
  std::optional<GateRun> EarlierRun(const GateResult& planned) const {
    if (std::optional<GateRun> same = LatestMeasured(planned.gate, planned.digest)) {
      return same;
    }
    const std::optional<std::string> digest = context_.store.LatestDigest(planned.gate);
    return digest ? LatestMeasured(planned.gate, *digest) : std::nullopt;
  }

  // Returns why there is nothing to reuse, or an empty text.
  std::string OfferForReuse(const std::optional<GateRun>& earlier, RunRequest& request) const {
    if (!earlier) {
      return "it has no earlier pass here";
    }
    if (earlier->result.verdict != Verdict::kPass) {
      return "its last run did not pass";
    }
    request.earlier_pass = context_.store.FindKey(earlier->result.gate, earlier->result.key);
    return request.earlier_pass ? "" : "what its last run read is not on record here";
  }

  // The pass keeps its own date, and now speaks for this content too.
  GateRun Reuse(GateRun earlier, const GateResult& planned) const {
    GateResult& result = earlier.result;
    const bool is_new_content = result.digest != planned.digest;
    result.reused = true;
    result.ran_because.clear();
    result.created.clear();
    if (is_new_content) {
      result.digest = planned.digest;
      result.definition = planned.definition;
      result.narrowed = planned.narrowed;
      result.tree = planned.tree;
      result.untracked = planned.untracked;
      context_.store.Add(earlier);
    }
    return earlier;
  }

  void RunOne(Sandbox& sandbox, const Gate& gate) {
    auto [request, result] = planned_.at(&gate);
    const std::optional<GateRun> earlier = options_.reuse ? EarlierRun(result) : std::nullopt;
    result.ran_because = options_.reuse ? OfferForReuse(earlier, request) : "";

    const StartMark mark = context_.store.MarkStart(result);
    const RunResult ran = sandbox.Run(request);
    options_.note(gate, ran);
    if (earlier && ran.stage == RunResult::Stage::kReused) {
      const GateRun reused = Reuse(*earlier, result);
      mark.Remove();
      return Report(reused);
    }
    Describe(gate, ran, result);
    result.key = ran.passed() ? context_.store.AddKey(gate.name, ran.key) : ran.key.Hash();
    if (request.earlier_pass) {
      result.ran_because = ran.why_not_reused;
    }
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
