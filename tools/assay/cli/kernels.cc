#include "records/startup.h"
#include "tools/assay/cli/project.h"
#include "tools/assay/cli/shared.h"
#include "tools/assay/cli/show_coverage.h"
#include "tools/assay/coverage/compare.h"
#include "tools/assay/kernels/comparison.h"
#include "tools/assay/kernels/summary.h"
#include "tools/assay/policy/collect.h"
#include "tools/assay/process/interrupt.h"
#include "tools/assay/store/store.h"

namespace assay {
namespace {

using records::KernelStatus;

class KernelsCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Repeated("binaries", "[BASE] NEW", binaries_,
                     "Programs, libraries, objects or cubins. One alone is listed");
    options.Flag("--launched", launched_, "List the tree's kernels that no gate launched");
    options.Optional("--since", "REV", since_, "Find the kernels that the change altered, and who launched each");
    options.Flag("--by-source", by_source_, "With --since: compare sources and build nothing");
    options.Repeated("--gate", "GATE", gates_, "Count only the launches of this gate");
    options.Repeated("--lane", "LANE", lanes_, "Count only the launches of a lane's gates");
    options.Repeated("--on", "DEST", on_, "Not supported: --since needs no GPU, and builds on this machine");
    options.Optional("--ratchet", "FILE", ratchet_, "Fail when a kernel spills more than this file allows");
    options.Flag("--update", update_, "Write the present spills to the ratchet");
    options.Flag("--all", all_, "Show launched or identical kernels too");
    options.Optional("--out", "FILE", out_, "Write the records to a file too");
  }

  int Run(Console& console) override {
    CheckFlags();
    return launched_ || since_ ? RunOnTree(console) : RunOnBinaries(console);
  }

 private:
  void CheckFlags() const {
    if (!on_.empty()) {
      throw Refused(
          "`assay kernels` takes no --on. It reads the results that `assay run --on` stored here, and --since "
          "builds on this machine; where that has no CUDA toolkit, add --by-source");
    }
    const bool names_binaries = !binaries_.empty() || ratchet_ || update_;
    if (static_cast<int>(launched_) + static_cast<int>(since_.has_value()) + static_cast<int>(names_binaries) != 1) {
      throw Refused("give one of --launched, --since REV, two binaries to compare, or one binary to list");
    }
    if (by_source_ && !since_) {
      throw Refused("--by-source needs --since REV");
    }
    if (names_binaries && (!gates_.empty() || !lanes_.empty())) {
      throw Refused("--gate and --lane need --launched or --since REV");
    }
  }

  int RunOnTree(Console& console) const {
    const Workspace workspace = Workspace::Open();
    const Gates gates = GpuGates(workspace.config().Select(gates_, lanes_));
    if (gates.empty()) {
      throw NotMeasured("there is no gate with `gpus` to launch a kernel");
    }
    KeepRecords(workspace, out_, console);
    const Coverage coverage = since_ ? OfChange(workspace, gates, console) : OfTree(workspace, gates);
    ShowCoverage(coverage, all_ || since_, console);
    if (coverage.summary.verdict != Verdict::kPass && coverage.summary.kernels > 0) {
      console.Say(
          fmt::format("next: {}", coverage.summary.gaps.empty()
                                      ? kHowToLaunch
                                      : "get a watched pass of those gates, or leave them out with --gate or --lane"));
    }
    return ExitCode(coverage.summary.verdict);
  }

  static Coverage OfTree(const Workspace& workspace, const Gates& gates) {
    const Snapshot snapshot = workspace.Snap();
    return CoverageOfTree(KernelsOfTree(workspace.root(), snapshot, workspace.state()),
                          CollectLaunches(workspace, snapshot, gates, Counting::kMeasuredRuns));
  }

  Coverage OfChange(const Workspace& workspace, const Gates& gates, Console& console) const {
    if (!workspace.history()) {
      throw Refused("this copy has no git history; run `assay kernels --since` in the repository");
    }
    CatchInterrupts();
    const HostedProject project(workspace, {}, {}, console);
    const KernelComparison request{*since_, TreeBeforeRuns(workspace, project.snapshot()),
                                   by_source_ ? "--by-source was given" : ""};
    return CoverageOfChanges(CompareSince(workspace, project.context(), request),
                             CollectLaunches(workspace, project.snapshot(), gates, Counting::kPasses));
  }

  int RunOnBinaries(Console& console) const {
    const KernelReport report = ReportOnKernels(Request(), console.Remarks());
    const std::optional<Workspace> workspace = WorkspaceIfAny();
    if (workspace) {
      KeepRecords(*workspace, out_, console);
    } else if (out_) {
      console.KeepRecordsIn(*out_);
    }
    for (const KernelStatus& kernel : report.kernels) {
      console.Emit(kernel);
    }
    console.Emit(report.summary);
    Show(report, console);
    // In a gate, the gate's result is the evidence, and a snapshot would make the gate read every file of the tree.
    const bool is_in_gate = CurrentEnv().contains(records::kRecordsVariable);
    if (workspace && !is_in_gate) {
      Store(workspace->state()).AddProbe(TreeId(workspace->Snap().tree), EvidenceName(report), EvidenceRecords(report));
    }
    return ExitCode(report.summary.verdict);
  }

  KernelRequest Request() const {
    if (binaries_.empty() || binaries_.size() > 2) {
      throw Refused("name two binaries to compare, or one to list");
    }
    if (update_ && !ratchet_) {
      throw Refused("--update needs --ratchet FILE");
    }
    KernelRequest request{.binary = binaries_.back(), .ratchet = ratchet_, .update_ratchet = update_};
    if (binaries_.size() == 2) {
      request.base = binaries_.front();
    }
    return request;
  }

  bool IsShown(const KernelStatus& kernel) const {
    const bool plain_listing = kernel.status == records::KernelChange::kListed && !ratchet_;
    return all_ || plain_listing || IsNotable(kernel);
  }

  static Strings RowOf(const KernelStatus& kernel) {
    return {std::string(Name(kernel.status)) + (kernel.over_ratchet ? ", over" : ""),
            kernel.arch,
            FromTo(kernel.base_registers, kernel.registers),
            FromTo(kernel.base_spills, kernel.spills),
            FromTo(kernel.base_stack_bytes, kernel.stack_bytes),
            Cut(kernel.kernel, 200)};
  }

  void Show(const KernelReport& report, Console& console) const {
    std::vector<Strings> rows;
    for (const KernelStatus& kernel : report.kernels) {
      if (IsShown(kernel)) {
        rows.push_back(RowOf(kernel));
      }
    }
    if (!rows.empty()) {
      rows.insert(rows.begin(), Strings{"status", "arch", "registers", "spills", "stack", "kernel"});
    }
    const std::vector<std::size_t> widths = Widths(rows);
    for (const Strings& row : rows) {
      console.Row(row, widths);
    }
    console.Say(fmt::format("{}: {}", Name(report.summary.verdict), report.summary.reason));
    if (report.summary.verdict == Verdict::kFail) {
      console.Say("next: remove the spills, or run again with --update and commit that under a PIN");
    }
  }

  Strings binaries_, gates_, lanes_, on_;
  std::optional<std::string> ratchet_, out_, since_;
  bool update_ = false, all_ = false, launched_ = false, by_source_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> MakeKernels() { return std::make_unique<KernelsCommand>(); }

}  // namespace assay
