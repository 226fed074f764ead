#include "tools/assay/mutation/generated/python_stage.h"

#include <algorithm>
#include <mutex>

#include "tools/assay/base/parallel.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/mutation/generated/instrument.h"
#include "tools/assay/mutation/generated/python_reach.h"
#include "tools/assay/mutation/worker.h"
#include "tools/assay/runners/pytest_plugin.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

using records::Outcome;
using Sites = std::vector<const Site*>;
using SharedOverlay = std::shared_ptr<const Overlay>;

// A further copy costs a baseline of each gate, which fewer mutants than this do not pay for.
constexpr std::size_t kFewestMutantsForACopy = 4;
// The names of the chosen tests travel in one variable, for which Linux allows 128 KiB.
constexpr std::size_t kMostSelectedBytes = 48'000;

// What is known of a gate before the first mutant.
struct PythonGate {
  const Gate* gate = nullptr;
  std::string problem;  // Why it does not pass; empty when it does.
  Strings passed_tests;
  double seconds = 0;
  std::optional<ProbeMarks> marks;  // Nothing when it does not pass with the probes in.
  bool warm = false;
  bool is_observed = true;
};

// Triton compiles a kernel at its first launch, so its refusal looks like a test that fails.
bool IsRefusedByTriton(const RunResult& run) {
  Regex refusal(
      R"(\btriton\.[\w.]+\.(Compil\w+|UnsupportedLanguageConstruct|OutOfResources|PTXASError|InterpreterError)\b)"
      R"(|RuntimeError: PassManager::run failed)");
  if (run.judgement.NamesOf(TestOutcome::kFailed).empty()) {
    return refusal.Search(ReadStart(run.log, 16 * kMiB));
  }
  return std::ranges::all_of(run.judgement.tests, [&](const TestResult& test) {
    return test.outcome != TestOutcome::kFailed || refusal.Search(test.reason);
  });
}

// The whole of a site's file, as it is to be tried.
struct Edit {
  const Site& site;
  const std::string& text;
};

class PythonStage {
 public:
  PythonStage(Campaign& campaign, const Plan& plan, const Gates& gates, const GenerateOptions& options)
      : campaign_(campaign), plan_(plan), options_(options), machine_(*context_.host.MachinesFor(*gates[0]).front()) {
    for (const Gate* gate : gates) {
      gates_.push_back({.gate = gate, .warm = !options.rebuild && LoadsPytestPlugin(gate->rules)});
    }
  }

  void Run(const Sites& sites, const SiteVisit& visit) {
    OpenCopy();
    if (!options_.rebuild) {
      PutInProbes(sites);
    }
    Gates passing;
    for (PythonGate& gate : gates_) {
      MeasureBaseline(*copies_.front(), gate);
      if (gate.problem.empty()) {
        passing.push_back(gate.gate);
      }
    }
    const auto worthwhile = static_cast<int>(sites.size() * options_.edits_of_a_site / kFewestMutantsForACopy);
    const int workers = std::clamp(worthwhile, 1, campaign_.JobsFor(passing));
    while (std::ssize(copies_) < workers) {
      OpenCopy();
    }
    PrepareCopies();
    ParallelFor(sites.size(), workers, [&](std::size_t i, int worker) {
      visit(*sites[i], [&](const std::string& text) { return Try(*copies_[worker], {*sites[i], text}); });
    });
  }

 private:
  void OpenCopy() {
    const std::string name = copies_.empty() ? kGeneratedCopy : fmt::format("{}_{}", kGeneratedCopy, copies_.size());
    copies_.push_back(machine_.Open({.kind = SandboxOptions::Kind::kKeptCopy, .name = name, .keep_cards = true}));
  }

  static RunRequest Request(Sandbox& sandbox, const PythonGate& gate, const char* folder) {
    return {.gate = gate.gate,
            .filter = {.stop_at_failure = true},
            .logs = sandbox.LogFolder() / folder / gate.gate->name,
            .shared_file = SharedFile{kMarksVariable},
            .warm_python = gate.warm};
  }

  static bool PassesAsBefore(const RunResult& run, const PythonGate& gate) {
    return run.passed() && run.judgement.NamesOf(TestOutcome::kPassed) == gate.passed_tests;
  }

  OverlayFile FileWith(const std::string& path, std::string_view text) const {
    return After("", text, context_.snapshot.files.at(path));
  }

  bool IsInput(const std::string& path, const Gate& gate) const {
    return Inputs(context_.config, gate).Has(*context_.snapshot.Holder(path));
  }

  // The others run their baselines while the first finds what the tests reach. That also shows whether a gate can run
  // beside itself.
  void PrepareCopies() {
    const std::vector<PythonGate> as_measured = gates_;
    ParallelFor(copies_.size(), static_cast<int>(copies_.size()), [&](std::size_t i, int /*worker*/) {
      i == 0 ? PrepareFirst(*copies_[i]) : PrepareAnother(*copies_[i], as_measured);
    });
    std::ranges::stable_sort(gates_, {}, &PythonGate::seconds);
  }

  void PrepareFirst(Sandbox& sandbox) {
    for (PythonGate& gate : gates_) {
      if (gate.problem.empty() && !options_.rebuild) {
        MeasureReach(sandbox, gate);
        CheckWarmStart(sandbox, gate);
      }
    }
  }

  void PrepareAnother(Sandbox& sandbox, const std::vector<PythonGate>& gates) const {
    for (const PythonGate& gate : gates) {
      if (gate.problem.empty() && !campaign_.tester().Baseline(sandbox, Request(sandbox, gate, "baseline")).passed()) {
        throw NotMeasured(gate.gate->name + " passes in one copy and fails in another");
      }
    }
  }

  // Every file changes, if only by a line end, so that the sandbox notices a gate that reads another copy of it.
  void PutInProbes(const Sites& sites) {
    NameSet files;
    for (const Site* site : sites) {
      files.insert(site->file);
    }
    Hasher contents;
    for (const std::string& path : files) {
      contents.Add(plan_.files.at(path).record.sha256);
    }
    stray_ = "marks-" + contents.Hex().substr(0, 16);
    probed_ = WithProbes(plan_, files, machine_.Keep(stray_, ""));
    Overlay overlay;
    for (const auto& [path, file] : probed_) {
      overlay[path] = FileWith(path, file.text + "\n");
    }
    with_probes_ = std::make_shared<const Overlay>(std::move(overlay));
  }

  void MeasureBaseline(Sandbox& sandbox, PythonGate& gate) const {
    const RunResult run = campaign_.tester().Baseline(sandbox, Request(sandbox, gate, "baseline"));
    gate.passed_tests = run.judgement.NamesOf(TestOutcome::kPassed);
    gate.seconds = run.seconds();
    if (!run.passed()) {
      gate.problem = fmt::format("{} does not pass without a mutant: {}; see {}", gate.gate->name,
                                 WhyBaselineFailed(*gate.gate, run), run.log.string());
    }
  }

  RunResult RunWithProbes(Sandbox& sandbox, const PythonGate& gate, const Strings& tests, bool alone = false) const {
    RunRequest request = Request(sandbox, gate, "probes");
    request.alone = alone;
    request.card_sharers = campaign_.tester().SharesCards(*gate.gate) ? static_cast<int>(copies_.size()) : 1;
    request.overlay = with_probes_;
    request.filter.tests = tests;
    request.limits = campaign_.tester().LimitsOf(*gate.gate);
    request.limits.seconds = gate.gate->timeout_s;
    return sandbox.Run(request);
  }

  // In a fresh process, which is observed. A warm one is not, so it is used only after this run has shown that the gate
  // takes these files from the copy.
  void MeasureReach(Sandbox& sandbox, PythonGate& gate) const {
    context_.activity("finding what the tests of " + gate.gate->name + " reach");
    gate.warm = false;
    RunResult run = RunWithProbes(sandbox, gate, {});
    if (!PassesAsBefore(run, gate) && copies_.size() > 1) {
      run = RunWithProbes(sandbox, gate, {}, true);
    }
    if (!PassesAsBefore(run, gate)) {
      context_.remark(
          fmt::format("{} will run whole for each mutant, since it does not pass with markers in the code; see {}",
                      gate.gate->name, run.log.string()));
      return;
    }
    gate.is_observed = run.used.unobserved.empty();
    gate.marks.emplace().Add(run.shared_file);
    gate.marks->Add(machine_.ReadKept(stray_));
    gate.warm = LoadsPytestPlugin(gate.gate->rules);
  }

  void CheckWarmStart(Sandbox& sandbox, PythonGate& gate) const {
    if (!gate.warm) {
      return;
    }
    const RunResult run = campaign_.tester().Baseline(sandbox, Request(sandbox, gate, "warm"));
    gate.warm = PassesAsBefore(run, gate);
    if (!gate.warm) {
      context_.remark(
          fmt::format("{} will start a fresh Python for each run, since it does not pass in a warm one; see {}",
                      gate.gate->name, run.log.string()));
    }
  }

  SiteTrial Try(Sandbox& sandbox, const Edit& edit) {
    SiteTrial all;
    for (const PythonGate& gate : gates_) {
      const std::optional<Trial> trial = all.settled() ? std::nullopt : TryAgainst(sandbox, gate, edit);
      if (trial) {
        all.Add(gate.gate->name, *trial);
      }
    }
    if (options_.retry_strictly) {
      all.RetryStrictly(campaign_.tester(), sandbox);
    }
    return all;
  }

  // Nothing when the gate does not reach the site.
  std::optional<Trial> TryAgainst(Sandbox& sandbox, const PythonGate& gate, const Edit& edit) {
    if (const std::optional<ProbeNumber> probe =
            gate.marks ? probed_.at(edit.site.file).ProbeOf(edit.site) : std::nullopt) {
      if (!gate.marks->IsReached(*probe)) {
        const bool is_known = gate.is_observed || gate.marks->IsReached(probed_.at(edit.site.file));
        return is_known ? std::nullopt : std::optional(MayRunAnotherCopy(*gate.gate));
      }
      return options_.rerun_whole ? Test(sandbox, gate, edit, {}) : TestReachingFirst(sandbox, gate, edit, *probe);
    }
    if (!IsInput(edit.site.file, *gate.gate)) {
      return std::nullopt;
    }
    return gate.problem.empty() ? Test(sandbox, gate, edit, {}) : Trial{.reason = gate.problem};
  }

  Trial TestReachingFirst(Sandbox& sandbox, const PythonGate& gate, const Edit& edit, ProbeNumber probe) {
    const Strings tests = gate.marks->TestsOf(probe);
    const bool narrows = tests.size() < gate.passed_tests.size() && Join(tests).size() < kMostSelectedBytes;
    if (!narrows || !CanSelect(*gate.gate, tests)) {
      return Test(sandbox, gate, edit, {});
    }
    const Trial some = Test(sandbox, gate, edit, tests);
    if (SpeaksForTheGate(sandbox, gate, edit, probe, some)) {
      return some;
    }
    Trial whole = Test(sandbox, gate, edit, {});
    whole.seconds += some.seconds;
    whole.build_seconds += some.build_seconds;
    return whole;
  }

  // An ordinary function may leave state behind. Then a test that does not reach the mutant may fail by it, and one
  // that was left out may be what keeps another from failing. A kernel keeps no state.
  bool SpeaksForTheGate(Sandbox& sandbox, const PythonGate& gate, const Edit& edit, ProbeNumber probe,
                        const Trial& some) {
    if (some.outcome == Outcome::kSurvived) {
      return edit.site.device && !gate.marks->IsReachedOutsideTests(probe);
    }
    if (IsCaught(some.outcome)) {
      return edit.site.device || ActAlikeAlone(sandbox, gate, some.killed_by, edit.site.file);
    }
    return some.outcome == Outcome::kNotBuilt;
  }

  // Whether these tests take the same way through the file by themselves as they do in the whole gate.
  bool ActAlikeAlone(Sandbox& sandbox, const PythonGate& gate, const Strings& tests, const std::string& file) {
    if (tests.empty()) {
      return false;
    }
    const auto key = std::pair(gate.gate, tests);
    std::unique_lock lock(mutex_);
    if (!alone_.contains(key)) {
      lock.unlock();
      ProbeMarks marks;
      marks.Add(RunWithProbes(sandbox, gate, tests).shared_file);
      lock.lock();
      alone_.emplace(key, std::move(marks));
    }
    return alone_.at(key).AgreesWith(*gate.marks, tests, probed_.at(file));
  }

  Trial Test(Sandbox& sandbox, const PythonGate& gate, const Edit& edit, const Strings& tests) const {
    RunRequest without = Request(sandbox, gate, "mutant");
    without.filter.tests = tests;
    RunRequest with = without;
    with.overlay = std::make_shared<const Overlay>(Overlay{{edit.site.file, FileWith(edit.site.file, edit.text)}});
    const double first_seconds = context_.config.mutants.timeout_factor * gate.seconds + 0.25;
    Trial trial = campaign_.tester().Test(sandbox, {with, without, first_seconds, options_.rerun_whole});
    if (trial.outcome == Outcome::kKilled && IsRefusedByTriton(trial.last)) {
      trial.outcome = Outcome::kNotBuilt;
      trial.reason = "Triton does not compile it";
      trial.killed_by.clear();
    }
    return trial;
  }

  Campaign& campaign_;
  const Context& context_ = campaign_.context();
  const Plan& plan_;
  const GenerateOptions& options_;
  Host& machine_;
  std::vector<std::unique_ptr<Sandbox>> copies_;
  std::vector<PythonGate> gates_;  // The quickest first.

  std::map<std::string, ProbedFile> probed_;
  SharedOverlay with_probes_;
  std::string stray_;  // The name of the kept file for the marks of processes that are told of no other.

  std::mutex mutex_;
  std::map<std::pair<const Gate*, Strings>, ProbeMarks> alone_;  // Of runs of these tests alone.
};

}  // namespace

void RunPythonStage(Campaign& campaign, const Plan& plan, const Gates& gates, const Sites& sites,
                    const GenerateOptions& options, const SiteDone& done) {
  VisitPythonSites(campaign, plan, gates, sites, options,
                   [&](const Site& site, const TryEdit& try_edit) { done(site, try_edit(plan.Mutated(site))); });
}

void VisitPythonSites(Campaign& campaign, const Plan& plan, const Gates& gates, const Sites& sites,
                      const GenerateOptions& options, const SiteVisit& visit) {
  PythonStage(campaign, plan, gates, options).Run(sites, visit);
}

}  // namespace assay
