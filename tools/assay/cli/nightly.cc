#include <algorithm>

#include "tools/assay/cli/project.h"
#include "tools/assay/cli/shard.h"
#include "tools/assay/cli/show_item.h"
#include "tools/assay/cli/show_tests.h"
#include "tools/assay/nightly/lane.h"
#include "tools/assay/process/interrupt.h"

namespace assay {
namespace {

class NightlyCommand : public Subcommand {
 public:
  void Declare(Options& options) override {
    options.Required("lane", "LANE", lane_, "Its gates, their curated mutants, and its probes");
    shard_.Declare(options);
    options.Integer("-j,--jobs", "N", jobs_, 1, 64, "Gates or mutants at once; as for `run` and `mutate` by default");
    hosts_.Declare(options);
    options.Optional("--out", "FILE", out_, "Write the records to a file too");
  }

  int Run(Console& console) override {
    CatchInterrupts();
    const Workspace workspace = Workspace::Open();
    workspace.config().LaneNamed(lane_);
    KeepRecords(workspace, out_, console);
    const HostedProject project(workspace, hosts_, {lane_}, console);
    LaneWork work = WorkOfLane(workspace, project.snapshot(), lane_);
    const Strings items = work.Items();
    if (items.empty()) {
      throw NotMeasured(fmt::format("the lane {} has no gate and no probe", lane_));
    }
    shard_.set_lane(lane_);
    const NameSet mine = shard_.Open(items, project.snapshot(), console);
    if (mine.empty()) {
      console.Remark("nothing to run: this shard is empty");
      return records::kExitPass;
    }
    work.KeepOnly(mine);
    const auto run_probe = [&](const ProbeRequest& request) { return project.RunProbe(request, workspace.root()); };
    RunLane(project.context(), workspace.root(), work, {jobs_, run_probe},
            [&](const ItemResult& item, const std::string& log) { Show(item, log, console); });
    console.Say(
        fmt::format("lane {}, {} of {}: {}", lane_, mine.size(), Count(std::ssize(items), "item"), tally_.Text()));
    return ExitCode(tally_.verdict());
  }

 private:
  void Show(const ItemResult& item, const std::string& log, Console& console) {
    const Verdict verdict = VerdictOf(item.result);
    console.EmitLine(WriteResult(item.result));
    for (const std::string& line : item.handed) {
      console.EmitLine(line);
    }
    EmitTests(item.tests, console);
    tally_.Add(WordOf(item.result), verdict);
    ShowItem(item.result, console);
    if (verdict == Verdict::kPass || log.empty()) {
      return;
    }
    const auto* gate = std::get_if<GateResult>(&item.result);
    if (gate == nullptr || !AssertionsExplain(*gate)) {
      ShowLogEnd(log, console);
    }
    console.Say("    log: " + Near(log));
  }

  std::string lane_;
  std::optional<std::string> out_;
  std::optional<int> jobs_;
  HostFlags hosts_;
  Shard shard_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeNightly() { return std::make_unique<NightlyCommand>(); }

}  // namespace assay
