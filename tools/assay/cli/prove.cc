#include "tools/assay/mutation/prove.h"

#include "tools/assay/cli/shared.h"
#include "tools/assay/process/interrupt.h"

namespace assay {
namespace {

class ProveCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Repeated("gates", "GATE", gates_, "Gates to prove; by default, those that the change's tests belong to");
    options.Required("--base", "REV", base_, "The commit before the change");
    options.Repeated("--lane", "L", lanes_, "Only the gates of a lane");
    options.Number("--wait", "SECONDS", wait_, 0, 1e7, "How long to wait for a card");
    options.Optional("--out", "FILE", out_, "Write the records to a file too");
  }

  int Run(Console& console) override {
    CatchInterrupts();
    const Workspace workspace = Workspace::Open();
    KeepRecords(workspace, out_, console);
    const Snapshot snapshot = workspace.Snap();
    Lab lab{workspace, snapshot, wait_, console.Remarks(), console.Activity()};
    Tally tally;
    for (const records::FailFirst& proof : Prove(lab, base_, gates_, lanes_)) {
      const std::string word(Name(proof.verdict));
      console.Emit(proof);
      console.Row({word, proof.gate, proof.reason}, {12}, word, proof.verdict);
      if (!proof.failed_before.empty()) {
        console.Say("    failed before: " + Some(proof.failed_before, 10));
      }
      if (proof.verdict != Verdict::kPass && !proof.log.empty()) {
        console.Say("    log: " + Near(proof.log));
      }
      tally.Add(word, proof.verdict);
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
  std::optional<double> wait_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeProve() { return std::make_unique<ProveCommand>(); }

}  // namespace assay
