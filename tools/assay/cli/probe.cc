#include "records/startup.h"
#include "tools/assay/cli/project.h"
#include "tools/assay/cli/shared.h"
#include "tools/assay/config/host_name.h"
#include "tools/assay/probe/run_probe.h"
#include "tools/assay/process/interrupt.h"
#include "tools/assay/remote/remote_probe.h"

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
    hosts_.DeclareForProbes(options);
    options.Optional("--out", "FILE", out_, "Write the records to a file too");
    options.Others(arguments_);
  }

  int Run(Console& console) override {
    CatchInterrupts();
    if (AsksForHelp()) {
      arguments_.insert(arguments_.begin(), FindProbe(name_));
      return ShowHelp(arguments_, console);
    }
    if (hosts_.Destinations().size() > 1) {
      throw Refused("a probe measures one host; give --on once");
    }
    if (hosts_.share_card) {
      throw Refused("a probe measures time, so it never shares its card; leave out --share-card");
    }
    ProbeRequest request{.name = name_, .wait_s = hosts_.wait_s};
    for (const std::string& argument : arguments_) {
      request.arguments += " " + ShellQuote(argument);
    }
    const std::optional<Workspace> workspace = WorkspaceIfAny();
    if (!workspace) {
      return Show(RunWithoutProject(request, console), console);
    }
    if (out_) {
      workspace->NoteWritten(*out_);
    }
    return Show(HostedProject(*workspace, hosts_, {}, console).RunProbe(request, "."), console);
  }

 private:
  // Among other flags, -h may be the probe's own.
  bool AsksForHelp() const { return Has(arguments_, "--help") || arguments_ == Strings{"-h"}; }

  FinishedProbe RunWithoutProject(const ProbeRequest& request, Console& console) const {
    if (hosts_.on.empty() || hosts_.on.front() == kThisMachine) {
      return RunProbe(request, {FindProbe(name_)}, console.Remarks());
    }
    Connection connection(hosts_.on.front(), hosts_.wait_s, console.Remarks(), console.Activity());
    return RunProbeOn(connection, request);
  }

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
    if (finished.is_refusal()) {
      return records::kExitRefused;
    }
    if (!run.explained) {
      console.Remark(fmt::format("{}: {}", Name(run.claim.verdict), run.claim.reason));
    }
    return ExitCode(run.claim.verdict);
  }

  std::string name_;
  Strings arguments_;
  HostFlags hosts_;
  std::optional<std::string> out_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeProbe() { return std::make_unique<ProbeCommand>(); }

}  // namespace assay
