#include <algorithm>

#include "tools/assay/cli/project.h"
#include "tools/assay/cli/run_report.h"
#include "tools/assay/cli/shard.h"
#include "tools/assay/cli/show_builds.h"
#include "tools/assay/config/host_name.h"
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
    options.Repeated("--lane", "LANE", lanes_, "The gates of a lane");
    options.Optional("--since", "REV", since_, "Only gates whose inputs have changed since the merge base with REV");
    options.Flag("--changed", changed_, "Reuse a pass when all that its run read is the same");
    options.Flag("--explain", explain_, "Say why each gate ran");
    options.Integer("--repeat", "N", repeat_, 1, 100'000, "Run each gate N times, and name the flaky tests");
    shard_.Declare(options);
    options.Flag("--clean", clean_, "Build from nothing");
    options.Flag("--build-only", build_only_, "Build the gates and run none, which needs no card");
    options.Integer("-j,--jobs", "N", jobs_, 1, 1024, "Gates to run at once; one for each processor by default");
    hosts_.Declare(options);
    options.Optional("--out", "FILE", out_, "Write the records to a file too");
    junit_.Declare(options);
    rules_.Declare(options);
    options.Optional("--report", "FILE", report_, "With a command after --: the report that it writes");
    options.Integer("--gpus", "N", gpus_, 0, 64, "With a command after --: the cards to hold");
    options.Flag("--unwatched", unwatched_, "With a command after --: do not watch those cards");
    options.Number("--timeout", "SECONDS", timeout_, 0.001, 1e7, "With a command after --: its time limit");
    options.Trailing(command_);
  }

  int Run(Console& console) override {
    CatchInterrupts();
    if (repeat_ && (changed_ || shard_.given())) {
      throw Refused("--repeat goes with neither --changed nor --shard, which give a gate one result");
    }
    if (build_only_ && (repeat_ || changed_ || shard_.given() || junit_.given() || !command_.empty())) {
      throw Refused("--build-only runs no gate, so it goes without --repeat, --changed, --shard, --junit and `--`");
    }
    if (build_only_) {  // A lane's hosts are there for their cards.
      hosts_.on = {hosts_.on.empty() ? kThisMachine : hosts_.on.front()};
    }
    return command_.empty() ? RunInProject(console) : RunAlone(console);
  }

 private:
  int RunInProject(Console& console) {
    if (rules_.given() || report_ || gpus_ || unwatched_ || timeout_) {
      throw Refused("these flags describe a command after `--`; a gate's rules are in assay.toml");
    }
    const Workspace workspace = Workspace::Open();
    std::vector<const Gate*> gates = workspace.config().Select(gates_, lanes_);
    if (gates.empty()) {
      throw NotMeasured("no gate is selected");
    }
    KeepRecords(workspace, out_, console);
    junit_.Exclude(workspace);
    const HostedProject project(workspace, hosts_, lanes_, console);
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
      return build_only_ ? ShowBuilds(project.context(), gates, clean_, console)
                         : RunSelected(project.context(), gates, console);
    }
    console.Remark(since_ ? "nothing to run: no selected gate's inputs changed since " + *since_
                          : "nothing to run: this shard is empty");
    return records::kExitPass;
  }

  int RunSelected(const Context& context, const Gates& gates, Console& console) {
    std::size_t width = 0;
    for (const Gate* gate : gates) {
      width = std::max(width, gate->name.size());
    }
    RunReport report(console, junit_,
                     {.name_width = width,
                      .repeats = repeat_.has_value(),
                      .explains = explain_,
                      .reuses = changed_,
                      .host_flags = hosts_.Text()});
    const RunOptions options{.jobs = jobs_,
                             .only_worst = shard_.given(),
                             .reuse = changed_,
                             .clean = clean_,
                             .wants_tests = console.json() || out_ || junit_.given(),
                             .repeat = repeat_.value_or(1),
                             .after_last = [&](const Gate& gate) { report.Conclude(gate.name); }};
    RunGates(context, gates, options, [&](const GateRun& run) { report.Add(run); });
    report.Summarise(gates.size());
    return ExitCode(report.verdict());
  }

  int RunAlone(Console& console) {
    if (!gates_.empty() || !lanes_.empty() || since_ || changed_ || clean_ || shard_.given() || !hosts_.on.empty()) {
      throw Refused(
          "a command after `--` runs by itself, without gates, lanes, --since, --changed, --clean, --shard or --on");
    }
    Gate gate{.name = fs::path(command_.front()).filename(), .command = Command{"", command_}, .needs = {gpus_}};
    gate.rules =
        rules_.Read();  // Not among the initialisers: g++ 12 destroys nested ones twice when a later one throws.
    gate.report = report_.value_or("");
    gate.watch = !unwatched_;
    gate.strict = hosts_.IsStrict();
    if (gate.strict && !IsWatched(gate)) {
      throw Refused("a strict run watches a card, so it needs --gpus, and goes without --unwatched");
    }
    gate.wait_timeout_s = hosts_.wait_s.value_or(gate.wait_timeout_s);
    gate.timeout_s = timeout_.value_or(gate.timeout_s);
    if (out_) {
      console.KeepRecordsIn(*out_);
    }
    junit_.Expect({GateItem(gate.name)});
    return RepeatAlone(gate, console);
  }

  int RepeatAlone(const Gate& gate, Console& console) {
    RunReport report(console, junit_, {.repeats = repeat_.has_value()});
    const std::shared_ptr<WorkMeter> meter = console.Meter();
    const WorkMeter::Counting counting(*meter, {"run", repeat_.value_or(1)});
    for (int left = repeat_.value_or(1); left > 0; --left) {
      const GateRun run = RunLoneCommand(gate, hosts_.share_card, hosts_.strict_seed, console.Remarks());
      meter->Finish();
      report.Add(run);
      const bool did_not_run = run.result.exit_code == -1;
      if (did_not_run || (Interrupted() && run.result.verdict != Verdict::kPass)) {
        break;
      }
    }
    report.Conclude(gate.name);
    return ExitCode(report.verdict());
  }

  Strings gates_, lanes_, command_;
  std::optional<std::string> since_, out_, report_;
  std::optional<int> jobs_, gpus_, repeat_;
  std::optional<double> timeout_;
  HostFlags hosts_;
  bool changed_ = false, explain_ = false, clean_ = false, build_only_ = false, unwatched_ = false;
  Shard shard_;
  JunitFile junit_;
  RuleFlags rules_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeRun() { return std::make_unique<RunCommand>(); }

}  // namespace assay
