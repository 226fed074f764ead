#include "tools/assay/mutation/prove/prove.h"

#include "tools/assay/cli/project.h"
#include "tools/assay/cli/shared.h"
#include "tools/assay/cli/show_verdicts.h"
#include "tools/assay/process/interrupt.h"

namespace assay {
namespace {

class ProveCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Repeated("gates", "GATE", gates_, "Gates to prove; by default, those that the change's tests belong to");
    options.Required("--base", "REV", base_, "The branch or commit that the change is to be merged into");
    options.Repeated("--lane", "LANE", lanes_, "Only the gates of a lane");
    hosts_.Declare(options);
    options.Optional("--out", "FILE", out_, "Write the records to a file too");
  }

  int Run(Console& console) override {
    CatchInterrupts();
    const Workspace workspace = Workspace::Open();
    KeepRecords(workspace, out_, console);
    const HostedProject project(workspace, hosts_, lanes_, console);
    const ChangeToProve change = ChangeSince(workspace, project.snapshot(), base_);
    const Gates gates = workspace.config().Select(gates_, lanes_);
    Tally tally;
    for (const records::FailFirst& proof : Prove(project.context(), change, gates, !gates_.empty())) {
      ShowProof(proof, console);
      tally.Add(Name(proof.verdict), proof.verdict);
    }
    if (tally.Text().empty()) {
      throw NotMeasured("no gate is selected");
    }
    return ExitCode(tally.verdict());
  }

 private:
  Strings gates_, lanes_;
  std::string base_;
  std::optional<std::string> out_;
  HostFlags hosts_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeProve() { return std::make_unique<ProveCommand>(); }

}  // namespace assay
