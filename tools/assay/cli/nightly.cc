#include <algorithm>

#include "tools/assay/cli/project.h"
#include "tools/assay/cli/shard.h"
#include "tools/assay/cli/show_item.h"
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
    options.Number("--wait", "SECONDS", wait_, 0, 1e7, "How long to wait for a card");
    options.Optional("--out", "FILE", out_, "Write the records to a file too");
  }

  int Run(Console& console) override {
    CatchInterrupts();
    const Workspace workspace = Workspace::Open();
    workspace.config().LaneNamed(lane_);
    KeepRecords(workspace, out_, console);
    const LocalProject project(workspace, wait_, console);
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
    RunLane(project.context(), workspace.root(), work, {jobs_, wait_},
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
    tally_.Add(WordOf(item.result), verdict);
    ShowItem(item.result, console);
    if (verdict == Verdict::kPass || log.empty()) {
      return;
    }
    ShowLogEnd(log, console);
    console.Say("    log: " + Near(log));
  }

  std::string lane_;
  std::optional<std::string> out_;
  std::optional<int> jobs_;
  std::optional<double> wait_;
  Shard shard_;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Subcommand> MakeNightly() { return std::make_unique<NightlyCommand>(); }

}  // namespace assay
