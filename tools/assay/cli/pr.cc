#include <algorithm>
#include <functional>

#include "tools/assay/author/branches.h"
#include "tools/assay/author/draft.h"
#include "tools/assay/author/plan.h"
#include "tools/assay/cli/project.h"
#include "tools/assay/cli/run_report.h"
#include "tools/assay/cli/show_coverage.h"
#include "tools/assay/cli/show_verdicts.h"
#include "tools/assay/coverage/compare.h"
#include "tools/assay/mutation/curated/run.h"
#include "tools/assay/policy/collect.h"
#include "tools/assay/process/interrupt.h"
#include "tools/assay/run/run_gates.h"

namespace assay {
namespace {

// The runs of `assay pr`, each shown as its own command shows it.
class Runs {
 public:
  Runs(const Workspace& workspace, const Context& context, Gates gates, std::optional<int> jobs, Console& console)
      : workspace_(workspace), context_(context), gates_(std::move(gates)), jobs_(jobs), console_(console) {}

  void RunLackingGates(const Assessment& now, bool reuse, const HostFlags& flags) {
    ran_ = GatesToRun(context_.host, now.found.gates, gates_);
    if (flags.IsStrict()) {
      std::ranges::copy(
          GatesToRunStrictly(context_.host, now.found.gates, now.evidence.results, flags.strict_seed, gates_),
          std::back_inserter(ran_));
    }
    if (ran_.empty()) {
      console_.Say("no gate to run");
      return;
    }
    std::size_t width = 0;
    for (const Gate* gate : ran_) {
      width = std::max(width, gate->name.size());
    }
    console_.Say("running " + Count(std::ssize(ran_), "gate"));
    JunitFile no_junit;
    RunReport report(console_, no_junit, {.name_width = width});
    const RunOptions options{.jobs = jobs_, .reuse = reuse, .wants_tests = console_.json()};
    RunGates(context_, ran_, options, [&](const GateRun& run) { report.Add(run); });
  }

  // The machine code of gates that are built on other hosts cannot be read here.
  void CompareKernelsIfDue(const Assessment& now, const std::string& base, bool builds_here) {
    const std::optional<records::KernelCheck>& check = now.found.gates.kernels;
    // Another machine's comparison says nothing of what the gates launched here.
    if (!check || (check->compared && !CollectEvidence(workspace_, context_.snapshot, gates_).comparisons.empty())) {
      return;
    }
    console_.Say("comparing kernels");
    const KernelComparison request{base, TreeBeforeRuns(workspace_, context_.snapshot),
                                   builds_here ? "" : "the gates are built on another host"};
    const KernelChanges changes = CompareSince(workspace_, context_, request);
    const GateLaunches launches = CollectLaunches(workspace_, context_.snapshot, gates_, Counting::kPasses);
    ShowCoverage(CoverageOfChanges(changes, launches), true, console_);
  }

  void TryLackingMutants(const Assessment& now) {
    const std::vector<Patch> patches =
        MutantsToTry(now.found.gates, gates_, ReadPatches(workspace_, context_.snapshot));
    if (patches.empty()) {
      return;
    }
    console_.Say("trying " + Count(std::ssize(patches), "mutant"));
    Campaign campaign(context_, {.jobs = jobs_}, [&](const MutantResult& result) { ShowMutant(result); });
    RunCurated(campaign, ApplyPatches(workspace_.root(), context_.snapshot, patches));
  }

  void TryProofs(const Assessment& now, const std::string& base) {
    const ChangeToProve change = ChangeSince(workspace_, context_.snapshot, base);
    if (change.tests.empty()) {
      console_.Say("nothing to prove: the change adds or edits no test");
      return;
    }
    const Gates gates = GatesToProve(context_, now.found.gates, change, now.evidence.proofs, ran_, gates_);
    if (gates.empty()) {
      return;
    }
    console_.Say("proving " + Count(std::ssize(gates), "gate"));
    for (const records::FailFirst& proof : Prove(context_, change, gates, false)) {
      ShowProof(proof, console_);
    }
  }

 private:
  void ShowMutant(const MutantResult& result) {
    const std::string word(Name(result.outcome));
    const Verdict verdict = VerdictOf(result.outcome);
    console_.Emit(result);
    console_.Row({word, result.mutant, verdict == Verdict::kPass ? "" : Cut(result.reason, 600)}, {12}, word, verdict);
  }

  const Workspace& workspace_;
  const Context& context_;
  const Gates gates_;
  const std::optional<int> jobs_;
  Console& console_;
  Gates ran_;
};

// A step that cannot be done costs the others nothing: the verdict at the end shows what is still lacking.
void Attempt(std::string_view what, Console& console, const std::function<void()>& step) {
  const auto remark = [&](const std::exception& error) {
    console.Remark(fmt::format("note: could not {}: {}", what, error.what()));
  };
  try {
    step();
  } catch (const Refused& error) {
    remark(error);
  } catch (const NotMeasured& error) {
    remark(error);
  }
}

void StopIfInterrupted() {
  if (Interrupted()) {
    throw NotMeasured("interrupted, and nothing was posted; the finished results are kept for the next `assay pr`");
  }
}

class PrCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Optional("pull-request", "NUMBER", which_, "The pull request; that of the current branch by default");
    options.Optional("--base", "REV", base_, "The commit that it is to be merged into; its own base by default");
    options.Flag("--dry-run", dry_run_, "Run what is lacking and show the block, but post nothing");
    options.Optional("--sign", "KEY", key_,
                     "Sign the block with an SSH key: a private one, or a public one in ssh-agent");
    options.Repeated("--lane", "LANE", lanes_, "Run only gates of a lane");
    options.Flag("--changed", changed_, "Reuse a pass when all that its run read is the same");
    options.Flag("--no-prove", no_prove_, "Do not try whether the change's tests fail without it");
    options.Integer("-j,--jobs", "N", jobs_, 1, 64, "Gates or mutants to run at once");
    hosts_.Declare(options);
  }

  int Run(Console& console) override {
    const Workspace workspace = Workspace::Open();
    const Gates gates = workspace.config().Select({}, lanes_);
    if (!workspace.history()) {
      throw Refused("this copy has no git history; run `assay pr --on HOST` in the repository");
    }
    if (key_ && !Stat(*key_)) {
      ThrowErrno("read", *key_);
    }
    const Gh gh(workspace.root(), workspace.state());
    const PullRequest before = gh.View(which_.value_or(""));
    const Destination destination{before.body, PushedHead(workspace.git(), before)};
    const std::string base = BaseOf(workspace, before, console);

    CatchInterrupts();
    const HostedProject project(workspace, hosts_, lanes_, console);
    std::optional<Draft> draft(std::in_place, workspace, project.snapshot(), base);
    Runs runs(workspace, project.context(), gates, jobs_, console);
    RunWhatLacks(*draft, destination, base, runs, console);

    // The runs may have taken hours, in which anyone may have edited the pull request.
    const PullRequest pull = gh.View(before.number.empty() ? which_.value_or("") : before.number);
    if (pull.base_branch != before.base_branch) {
      draft.emplace(workspace, project.snapshot(), BaseOf(workspace, pull, console));
    }
    const std::string head = PushedHead(workspace.git(), pull);
    const Posting posting = draft->Compose({pull.body, head}, key_, console.Remarks());
    Post(gh, pull, posting, console);

    const bool has_reviewers = !workspace.config().trust.signers.empty();
    const auto [found, report] = draft->Conclude({posting.body, head}, has_reviewers ? gh.Comments(pull) : Strings());
    EmitVerification(found, true, console);
    ShowReport(report, fmt::format("{}: {}", head.substr(0, 12), report.total), console);
    return ExitCode(report.verdict);
  }

 private:
  std::string BaseOf(const Workspace& workspace, const PullRequest& pull, Console& console) const {
    return base_ ? workspace.git().Commit(*base_) : FetchBase(workspace.git(), pull, console.Remarks());
  }

  void RunWhatLacks(const Draft& draft, const Destination& destination, const std::string& base, Runs& runs,
                    Console& console) const {
    const Assessment before = draft.Assess(destination);
    if (const Strings unpushed = draft.Unpushed(destination.head); !unpushed.empty()) {
      console.Remark(fmt::format(
          "note: uncommitted or unpushed: {}. Results from here verify only once that is pushed.", Some(unpushed, 10)));
    }
    if (before.found.signature_required && !key_) {
      console.Remark("note: only signed results count here, and --sign is not given");
    }
    Attempt("run every gate", console, [&] { runs.RunLackingGates(before, changed_, hosts_); });
    StopIfInterrupted();
    const Assessment after = draft.Assess(destination);
    const bool builds_here = hosts_.on.empty() || Has(hosts_.on, "local");
    Attempt("compare the kernels", console, [&] { runs.CompareKernelsIfDue(after, base, builds_here); });
    StopIfInterrupted();
    Attempt("try the mutants", console, [&] { runs.TryLackingMutants(after); });
    StopIfInterrupted();
    if (!no_prove_) {
      Attempt("prove the change", console, [&] { runs.TryProofs(after, base); });
    }
    StopIfInterrupted();
  }

  void Post(const Gh& gh, const PullRequest& pull, const Posting& posting, Console& console) const {
    if (!posting.block.empty()) {
      console.Print("\n" + posting.block + "\n");
    }
    StopIfInterrupted();
    if (posting.body == pull.body) {
      console.Say(pull.Title() + " is up to date");
    } else if (dry_run_) {
      console.Say(fmt::format("dry run: {} was not updated", pull.Title()));
    } else {
      gh.SetBody(pull, posting.body);
      console.Say("updated " + pull.Title());
    }
  }

  std::optional<std::string> which_, base_, key_;
  Strings lanes_;
  std::optional<int> jobs_;
  bool dry_run_ = false, changed_ = false, no_prove_ = false;
  HostFlags hosts_;
};

}  // namespace

std::unique_ptr<Subcommand> MakePr() { return std::make_unique<PrCommand>(); }

}  // namespace assay
