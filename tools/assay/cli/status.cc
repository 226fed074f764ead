#include "tools/assay/author/branches.h"
#include "tools/assay/author/draft.h"
#include "tools/assay/cli/shared.h"
#include "tools/assay/cli/show_verdicts.h"
#include "tools/assay/policy/collect.h"

namespace assay {
namespace {

class StatusCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Optional("--base", "REV", base_,
                     "The commit that the work is to be merged into; the main branch by default");
    options.Optional("--sign", "KEY", key_, "Judge the results as signed with this SSH key");
  }

  int Run(Console& console) override {
    const Workspace workspace = Workspace::Open();
    const std::optional<std::string> base = base_ ? base_ : DefaultBase(workspace.git());
    const Snapshot snapshot = workspace.Snap();
    const Assessment now = Draft(workspace, snapshot, base).Assess(key_);

    // New results mend the status as soon as they are stored, unless they must be signed.
    const VerifyReport report = ReportOn(now.found, false, now.found.signature_required ? "assay pr" : "");
    const std::string subject = now.uncommitted ? "the working tree" : now.found.gates.head.substr(0, 12);
    EmitVerification(now.found, base.has_value(), console);
    ShowReport(report, fmt::format("{}{}: {}", subject, base ? " against " + *base : "", report.total), console);
    RemarkOnUntracked(UntrackedInputs(now.evidence, snapshot), console);
    return ExitCode(report.verdict);
  }

 private:
  std::optional<std::string> base_, key_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeStatus() { return std::make_unique<StatusCommand>(); }

}  // namespace assay
