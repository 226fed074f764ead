#include "records/startup.h"
#include "tools/assay/cli/shared.h"
#include "tools/assay/kernels/comparison.h"
#include "tools/assay/kernels/summary.h"
#include "tools/assay/store/store.h"

namespace assay {
namespace {

using records::KernelStatus;

class KernelsCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Repeated("binaries", "[BASE] NEW", binaries_,
                     "Programs, libraries, objects or cubins. One alone is listed");
    options.Optional("--ratchet", "FILE", ratchet_, "Fail when a kernel spills more than this file allows");
    options.Flag("--update", update_, "Write the present spills to the ratchet");
    options.Flag("--all", all_, "Show identical kernels too");
    options.Optional("--out", "FILE", out_, "Write the records to a file too");
  }

  int Run(Console& console) override {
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

 private:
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

  Strings binaries_;
  std::optional<std::string> ratchet_, out_;
  bool update_ = false, all_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> MakeKernels() { return std::make_unique<KernelsCommand>(); }

}  // namespace assay
