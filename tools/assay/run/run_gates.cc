#include "tools/assay/run/run_gates.h"

#include <algorithm>
#include <mutex>
#include <ranges>

#include "tools/assay/base/parallel.h"
#include "tools/assay/run/gate_result.h"
#include "tools/assay/sandbox/shares.h"
#include "tools/assay/store/kept_tests.h"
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
    const std::map<const Gate*, GateResult> bound = BindToContent(gates);
    const std::vector<Share> shares = ShareOut(context_.host, gates, true);
    std::int64_t runs = 0;
    for (const Share& share : shares) {
      runs += std::ssize(share.gates) * options_.repeat;
      for (const Gate* gate : share.gates) {
        plans_[share.machine][gate] = PlanOn(*share.machine, *gate, bound.at(gate));
        ++machines_left_[gate];
      }
    }
    const WorkMeter::Counting counting(*context_.meter, {runs == std::ssize(gates) ? "gate" : "run", runs});
    ParallelFor(shares.size(), static_cast<int>(shares.size()), [&](std::size_t i, int) { RunShare(shares[i]); });
    if (!refusals_.empty()) {
      throw Refused(Join({refusals_.begin(), refusals_.end()}, "; "));
    }
  }

 private:
  struct Planned {
    RunRequest request;
    GateResult result;                          // With what binds it to the content.
    std::optional<std::int64_t> first_failure;  // Its place in the store, once a run has failed.
    std::string host;
    std::optional<GateRun> earlier;   // Found before any run starts, since one that is going on hides the passes.
    std::int64_t known_failures = 0;  // That were stored by then.
  };

  void RunShare(const Share& share) {
    Host& machine = *share.machine;
    const int jobs = options_.jobs ? *options_.jobs : machine.Processors();
    const std::unique_ptr<Sandbox> sandbox = machine.Open(SandboxOptions::ForRun(options_.clean));
    const std::map<const Gate*, Planned>& plans = plans_.at(&machine);
    std::vector<RunRequest> requests;
    for (const Gate* gate : share.gates) {
      requests.push_back(plans.at(gate).request);
    }
    const auto run = [&](const Gate& gate) { RunOne(*sandbox, plans.at(&gate)); };
    for (Gates batch : jobs == 1 ? GroupByBuild(share.gates) : sandbox->BuildTogether(requests, run)) {
      const auto exclusive =
          std::ranges::stable_partition(batch, [](const Gate* gate) { return !gate->needs.exclusive; });
      ParallelFor(batch.size() - exclusive.size(), jobs, [&](std::size_t i, int) { run(*batch[i]); });
      for (const Gate* gate : exclusive) {
        run(*gate);
      }
    }
  }

  // The part of each gate's result that is the same on every machine.
  std::map<const Gate*, GateResult> BindToContent(const Gates& gates) const {
    const Snapshot& snapshot = context_.snapshot;
    const std::string tree = context_.store.AddTree(snapshot.tree);
    Tree untracked;
    for (const std::string& path : snapshot.untracked) {
      untracked.push_back({path});
    }
    const InputIndex untracked_inputs(context_.config, untracked);
    std::map<const Gate*, GateResult> results;
    for (const Gate* gate : gates) {
      GateResult& result = results[gate];
      result = {.gate = gate->name,
                .digest = context_.host.DigestOf(*gate),
                .definition = DefinitionHash(*gate),
                .tree = tree,
                .narrowed = gate->inputs.has_value(),
                .commit = snapshot.commit,
                .uncommitted = snapshot.uncommitted};
      const std::vector<const Entry*> entries = untracked_inputs.Of(*gate);
      for (const Entry* entry : entries | std::views::take(100)) {
        result.untracked.push_back(entry->path);
      }
    }
    return results;
  }

  Planned PlanOn(Host& machine, const Gate& gate, const GateResult& result) const {
    Planned planned{.request = {.gate = &gate,
                                .limits = {gate.timeout_s},
                                .any_inputs = options_.any_inputs,
                                .explain_strict = options_.repeat == 1},
                    .result = result,
                    .host = machine.name()};
    planned.request.logs = NextLogFolder(context_.store.state(), gate.name);
    if (options_.reuse) {
      planned.earlier = EarlierRun(result, CardAmongSeveral(machine, gate));
    }
    if (planned.earlier) {
      planned.known_failures = CountFailures(planned);
    }
    return planned;
  }

  // On the content that is to be run, and on that of the earlier run.
  std::int64_t CountFailures(const Planned& planned) const {
    std::int64_t failures = 0;
    for (const std::string& digest : NameSet{planned.result.digest, planned.earlier.value().result.digest}) {
      failures += std::ranges::count(context_.store.Runs(planned.result.gate, digest), Verdict::kFail,
                                     [](const GateRun& run) { return run.result.verdict; });
    }
    return failures;
  }

  // The model that the gate will get, if it has to pass on several.
  static std::optional<std::string> CardAmongSeveral(Host& machine, const Gate& gate) {
    try {
      return gate.require_on.empty() ? std::nullopt : std::optional(machine.KeyOf(gate).cards.card);
    } catch (const NotMeasured&) {  // Its run will say why.
      return std::nullopt;
    }
  }

  std::optional<GateRun> LatestMeasured(const std::string& gate, const std::string& digest,
                                        const std::optional<std::string>& card) const {
    std::vector<GateRun> runs = context_.store.Runs(gate, digest);
    std::erase_if(runs, [&](const GateRun& run) {
      const GateResult& result = run.result;
      const bool passed_elsewhere = result.verdict == Verdict::kPass && card && result.card != *card;
      return passed_elsewhere || (result.verdict == Verdict::kNotMeasured && !result.lost);
    });
    return runs.empty() ? std::nullopt : std::optional(runs.back());
  }

  // The latest measured run on the same inputs, or else on the latest that the gate ran on.
  std::optional<GateRun> EarlierRun(const GateResult& planned, const std::optional<std::string>& card) const {
    if (std::optional<GateRun> same = LatestMeasured(planned.gate, planned.digest, card)) {
      return same;
    }
    const std::optional<std::string> digest = context_.store.LatestDigest(planned.gate);
    return digest ? LatestMeasured(planned.gate, *digest, card) : std::nullopt;
  }

  bool ReadTests(GateRun& pass) const {
    const std::optional<TestRecords> tests =
        KeptTests(context_.store.state(), pass.result.gate).OfPass(pass.result.key);
    pass.tests = tests.value_or(TestRecords());
    return tests.has_value();
  }

  // Returns why there is nothing to reuse, or an empty text.
  std::string OfferForReuse(std::optional<GateRun>& earlier, RunRequest& request) const {
    if (!earlier) {
      return "it has no earlier pass here";
    }
    if (earlier->result.verdict != Verdict::kPass) {
      return "its last run did not pass";
    }
    if (options_.wants_tests && !ReadTests(*earlier)) {
      return "the tests of its last run are not on record here";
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
    result.commit = planned.commit;
    result.uncommitted = planned.uncommitted;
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

  void RunOne(Sandbox& sandbox, Planned planned) {
    const Gate& gate = *planned.request.gate;
    for (int left = options_.repeat - 1; left >= 0; --left) {
      const std::optional<Verdict> verdict = RunOnce(sandbox, planned);
      if (!verdict) {
        context_.meter->Skip(left + 1);
        break;
      }
      context_.meter->Finish();
      if (left == 0) {
        break;
      }
      if (verdict == Verdict::kPass) {  // Or its log would push out that of a failure.
        fs::remove_all(planned.request.logs);
      }
      const std::scoped_lock lock(mutex_);  // Two machines must not name one folder.
      planned.request.logs = NextLogFolder(context_.store.state(), gate.name);
    }
    const std::scoped_lock lock(mutex_);
    if (--machines_left_.at(&gate) > 0) {
      return;
    }
    const auto worst = worst_.extract(&gate);
    if (!worst.empty()) {
      done_(worst.mapped());
    }
    options_.after_last(gate);
  }

  // Returns the verdict of a run that is worth repeating.
  std::optional<Verdict> RunOnce(Sandbox& sandbox, Planned& planned) {
    RunRequest request = planned.request;
    GateResult result = planned.result;
    const Gate& gate = *request.gate;
    std::optional<GateRun> earlier = planned.earlier;
    result.ran_because = options_.reuse ? OfferForReuse(earlier, request) : "";

    const StartMark mark = context_.store.MarkStart(result);
    std::optional<RunResult> ran = RunUnlessRefused(sandbox, request);
    const bool is_reusable = ran && ran->stage == RunResult::Stage::kReused;
    if (is_reusable && CountFailures(planned) != planned.known_failures) {
      result.ran_because = "another run of it has just failed";
      request.earlier_pass.reset();
      ran = RunUnlessRefused(sandbox, request);
    }
    if (!ran) {
      return std::nullopt;
    }
    options_.note(gate, *ran);
    if (earlier && ran->stage == RunResult::Stage::kReused) {
      const GateRun reused = Reuse(*earlier, result);
      mark.Remove();
      Report(reused, planned);
      return std::nullopt;
    }
    const GateRun run = Bind(request, *ran, std::move(result));
    Keep(run, planned.first_failure);
    if (!ran->lost()) {
      mark.Remove();
    }
    Report(run, planned);
    const bool is_whole =
        ran->stage == RunResult::Stage::kRan && ran->finished.value().ending.kind != Ending::Kind::kInterrupted;
    return is_whole ? std::optional(run.result.verdict) : std::nullopt;
  }

  std::optional<RunResult> RunUnlessRefused(Sandbox& sandbox, const RunRequest& request) {
    try {
      RunResult ran = sandbox.Run(request);
      ShortenAssertions(ran);
      return ran;
    } catch (const Refused& refusal) {
      const std::scoped_lock lock(mutex_);
      refusals_.insert(refusal.what());
      return std::nullopt;
    }
  }

  GateRun Bind(const RunRequest& request, const RunResult& ran, GateResult result) const {
    const Gate& gate = *request.gate;
    Describe(gate, ran, result);
    result.key = ran.passed() ? context_.store.AddKey(gate.name, ran.key) : ran.key.Hash();
    if (request.earlier_pass) {
      result.ran_because = ran.why_not_reused;
    }
    return {std::move(result), ran.handed, TestsOf(gate, ran)};
  }

  // A repetition that passes answers no failure: it is stored before them, so they count however the command ends.
  void Keep(const GateRun& run, std::optional<std::int64_t>& first_failure) const {
    if (first_failure && run.result.verdict == Verdict::kPass) {
      return context_.store.AddBefore(*first_failure, run);
    }
    const std::int64_t order = context_.store.Add(run);
    if (!first_failure && run.result.verdict == Verdict::kFail) {
      first_failure = order;
    }
  }

  void Report(GateRun run, const Planned& planned) {
    run.host = planned.host;
    const std::scoped_lock lock(mutex_);
    if (!options_.only_worst) {
      return done_(run);
    }
    KeepWorse(worst_.try_emplace(planned.request.gate, run).first->second, run);
  }

  const Context& context_;
  const RunOptions& options_;
  const std::function<void(const GateRun&)>& done_;
  std::map<Host*, std::map<const Gate*, Planned>> plans_;
  std::mutex mutex_;
  std::map<const Gate*, int> machines_left_;
  std::map<const Gate*, GateRun> worst_;
  NameSet refusals_;
};

}  // namespace

void KeepWorse(GateRun& kept, const GateRun& other) {
  if (Worst(kept.result.verdict, other.result.verdict) != kept.result.verdict) {
    kept = other;
  }
}

void RunGates(const Context& context, const Gates& gates, const RunOptions& options,
              const std::function<void(const GateRun&)>& done) {
  GateRunner(context, options, done).Run(gates);
}

}  // namespace assay
