#include "records/startup.h"
#include "tools/assay/cli/shared.h"
#include "tools/assay/probe/run_probe.h"
#include "tools/assay/process/interrupt.h"

namespace assay {
namespace {

int ShowHelp(const Strings& command, Console& console) {
  const Captured help = Capture({command});
  if (help.code != 0) {
    throw Refused(fmt::format("the probe gives no help: {}", Printable(Cut(Trim(help.err), 600))));
  }
  console.Print(help.out);
  return records::kExitPass;
}

class ProbeCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Required("name", "NAME", name_, "Runs assay-probe-NAME, and passes it every flag that is not listed here");
    options.Number("--wait", "SECONDS", wait_, 0, 1e7, "How long to wait for the lease");
    options.Optional("--out", "FILE", out_, "Write the records to a file too");
    options.Others(arguments_);
  }

  int Run(Console& console) override {
    CatchInterrupts();
    arguments_.insert(arguments_.begin(), FindProbe(name_));
    if (AsksForHelp()) {
      return ShowHelp(arguments_, console);
    }
    const std::optional<Workspace> workspace = WorkspaceIfAny();
    if (!workspace) {
      return Show(RunProbe(name_, arguments_, wait_, console.Remarks()), console);
    }
    if (out_) {
      workspace->NoteWritten(*out_);
    }
    const Snapshot before = workspace->Snap();
    const FinishedProbe finished = RunProbe(name_, arguments_, wait_, console.Remarks());
    StoreProbe(*workspace, before, name_, finished.run, console.Remarks());
    return Show(finished, console);
  }

 private:
  // Among other flags, -h may be the probe's own.
  bool AsksForHelp() const { return Has(arguments_, "--help") || (arguments_.size() == 2 && arguments_[1] == "-h"); }

  int Show(const FinishedProbe& finished, Console& console) const {
    const ProbeRun& run = finished.run;
    const bool mistyped = finished.refused && run.records.empty();  // --out may then name the wrong file too.
    if (out_ && !mistyped) {
      console.KeepRecordsIn(*out_);
    }
    for (const std::string& record : run.records) {
      console.EmitLine(record);
      records::HandLine(record);
    }
    for (const std::string_view line : Split(finished.log, '\n')) {
      run.records.empty() ? console.Remark(line) : console.Say(line);
    }
    if (finished.refused && run.claim.verdict != Verdict::kFail) {
      return records::kExitRefused;
    }
    if (!run.explained) {
      console.Remark(fmt::format("{}: {}", Name(run.claim.verdict), run.claim.reason));
    }
    return ExitCode(run.claim.verdict);
  }

  std::string name_;
  Strings arguments_;
  std::optional<double> wait_;
  std::optional<std::string> out_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeProbe() { return std::make_unique<ProbeCommand>(); }

}  // namespace assay
