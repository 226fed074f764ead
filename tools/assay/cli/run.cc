#include <algorithm>

#include "tools/assay/base/parallel.h"
#include "tools/assay/cli/junit_file.h"
#include "tools/assay/cli/project.h"
#include "tools/assay/cli/shard.h"
#include "tools/assay/process/interrupt.h"
#include "tools/assay/run/lone_command.h"
#include "tools/assay/run/run_gates.h"
#include "tools/assay/run/since.h"

namespace assay {
namespace {

class RunCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Repeated("gates", "GATE", gates_, "Gates to run; all of them when no gate or lane is named");
    options.Repeated("--lane", "L", lanes_, "The gates of a lane");
    options.Optional("--since", "REV", since_, "Only gates whose inputs have changed since the merge base with REV");
    options.Flag("--changed", changed_, "Reuse a pass when all that its run read is the same");
    options.Flag("--explain", explain_, "Say why each gate ran");
    shard_.Declare(options);
    options.Flag("--clean", clean_, "Build from nothing");
    options.Integer("-j,--jobs", "N", jobs_, 1, 1024, "Gates to run at once; one for each processor by default");
    options.Number("--wait", "SECONDS", wait_, 0, 1e7, "How long to wait for a card");
    options.Optional("--out", "FILE", out_, "Write the records to a file too");
    junit_.Declare(options);
    rules_.Declare(options);
    options.Optional("--report", "FILE", report_, "With a command after --: the report that it writes");
    options.Integer("--gpus", "N", gpus_, 0, 64, "With a command after --: the cards to hold");
    options.Number("--timeout", "SECONDS", timeout_, 0.001, 1e7, "With a command after --: its time limit");
    options.Trailing(command_);
  }

  int Run(Console& console) override {
    CatchInterrupts();

    if (!command_.empty()) {
      return RunAlone(console);
    }
    if (rules_.given() || report_ || gpus_ || timeout_) {
      throw Refused("these flags describe a command after `--`; a gate's rules are in assay.toml");
    }
    const Workspace workspace = Workspace::Open();
    std::vector<const Gate*> gates = workspace.config().Select(gates_, lanes_);
    if (gates.empty()) {
      throw NotMeasured("no gate is selected");
    }
    KeepRecords(workspace, out_, console);
    junit_.Exclude(workspace);
    const LocalProject project(workspace, wait_, console);
    const Snapshot& snapshot = project.snapshot();
    if (since_) {
      gates = GatesChangedSince(workspace, project.context(), *since_, gates);
    }
    if (lanes_.size() == 1) {
      shard_.set_lane(lanes_.front());
    }
    shard_.Keep(Shard::Of::kGates, gates, &Gate::name, workspace, snapshot, console);
    Strings items;
    for (const Gate* gate : gates) {
      items.push_back(GateItem(gate->name));
    }
    junit_.Expect(items);
    if (!gates.empty()) {
      return RunSelected(project.context(), gates, console);
    }
    console.Remark(since_ ? "nothing to run: no selected gate's inputs changed since " + *since_
                          : "nothing to run: this shard is empty");
    return records::kExitPass;
  }

 private:
  int RunSelected(const Context& context, const Gates& gates, Console& console) {
    std::size_t width = 0;
    for (const Gate* gate : gates) {
      width = std::max(width, gate->name.size());
    }
    Tally tally;
    Strings again;
    NameSet untracked, created, ignored;
    RunGates(context, gates, {jobs_.value_or(Processors()), changed_, clean_}, [&](const GateRun& run) {
      Emit(run, console);
      ShowResult(run.result, width, console);
      if (explain_) {
        Explain(run.result, console);
      }
      ignored.insert(run.result.ignored.begin(), run.result.ignored.end());
      tally.Add(Name(run.result.verdict), run.result.verdict);
      if (run.result.verdict != Verdict::kPass) {
        again.push_back(run.result.gate);
      }
      untracked.insert(run.result.untracked.begin(), run.result.untracked.end());
      created.insert(run.result.created.begin(), run.result.created.end());
    });
    RemarkOnUntracked({untracked.begin(), untracked.end()}, console);
    if (!ignored.empty()) {
      console.Remark(fmt::format("note: the run read {}, which git ignores, so no other checkout has it.",
                                 Some({ignored.begin(), ignored.end()}, 10)));
    }
    if (!created.empty()) {
      console.Remark(
          fmt::format("note: the run created {}. Ignore it, or declare it in `outputs`, or it is an input next time.",
                      Some({created.begin(), created.end()}, 10)));
    }
    console.Say(fmt::format("{}: {}", Count(std::ssize(gates), "gate"), tally.Text()));
    if (!again.empty()) {
      console.Say("next: assay run " + Join(again, " "));
    }
    return ExitCode(tally.verdict());
  }

  void Explain(const records::GateResult& result, Console& console) const {
    if (!changed_) {
      console.Say("    ran because --changed was not given");
    } else if (!result.ran_because.empty()) {
      console.Say("    ran because " + result.ran_because);
    }
  }

  int RunAlone(Console& console) {
    if (!gates_.empty() || !lanes_.empty() || since_ || changed_ || clean_ || shard_.given()) {
      throw Refused(
          "a command after `--` runs by itself, without gates, lanes, --since, --changed, --clean or --shard");
    }
    Gate gate{.name = fs::path(command_.front()).filename(), .command = Command{"", command_}, .needs = {gpus_}};
    gate.rules =
        rules_.Read();  // Not among the initialisers: g++ 12 destroys nested ones twice when a later one throws.
    gate.report = report_.value_or("");
    gate.wait_timeout_s = wait_.value_or(gate.wait_timeout_s);
    gate.timeout_s = timeout_.value_or(gate.timeout_s);
    if (out_) {
      console.KeepRecordsIn(*out_);
    }
    junit_.Expect({GateItem(gate.name)});
    const GateRun run = RunLoneCommand(gate, console.Remarks());
    Emit(run, console);
    ShowResult(run.result, 0, console);
    return ExitCode(run.result.verdict);
  }

  void Emit(const GateRun& run, Console& console) {
    console.Emit(run.result);
    for (const std::string& line : run.handed) {
      console.EmitLine(line);
    }
    junit_.Add(run.result);
  }

  Strings gates_, lanes_, command_;
  std::optional<std::string> since_, out_, report_;
  std::optional<int> jobs_, gpus_;
  std::optional<double> wait_, timeout_;
  bool changed_ = false, explain_ = false, clean_ = false;
  Shard shard_;
  JunitFile junit_;
  RuleFlags rules_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeRun() { return std::make_unique<RunCommand>(); }

}  // namespace assay
