#include <algorithm>

#include "tools/assay/base/parallel.h"
#include "tools/assay/cli/shard.h"
#include "tools/assay/cli/show_item.h"
#include "tools/assay/mutation/campaign.h"
#include "tools/assay/nightly/lane_probe.h"
#include "tools/assay/process/interrupt.h"
#include "tools/assay/run/session.h"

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
    const Config& config = workspace.config();
    std::vector<const Gate*> gates = config.Select({}, {lane_});
    Strings probes = config.LaneNamed(lane_).probes;
    KeepRecords(workspace, out_, console);
    const Snapshot snapshot = workspace.Snap();
    std::vector<Patch> patches = ReadPatches(workspace, snapshot);
    std::erase_if(patches, [&](const Patch& patch) {
      if (config.Find(patch.gate) == nullptr) {
        throw Refused(Printable(patch.path + ": " + Unknown("gate", patch.gate, config.GateNames())));
      }
      return std::ranges::count(gates, patch.gate, &Gate::name) == 0;
    });

    Strings items;
    for (const Gate* gate : gates) {
      items.push_back(GateItem(gate->name));
    }
    for (const Patch& patch : patches) {
      items.push_back(MutantItem(patch.name));
    }
    for (const std::string& probe : probes) {
      items.push_back(ProbeItem(probe));
    }
    if (items.empty()) {
      throw NotMeasured(fmt::format("the lane {} has no gate and no probe", lane_));
    }
    shard_.set_lane(lane_);
    const NameSet mine = shard_.Open(items, snapshot, console);
    if (mine.empty()) {
      console.Remark("nothing to run: this shard is empty");
      return records::kExitPass;
    }
    std::erase_if(gates, [&](const Gate* gate) { return !mine.contains(GateItem(gate->name)); });
    std::erase_if(patches, [&](const Patch& patch) { return !mine.contains(MutantItem(patch.name)); });
    std::erase_if(probes, [&](const std::string& probe) { return !mine.contains(ProbeItem(probe)); });

    const RunOptions options{jobs_.value_or(Processors()), false, false, wait_, console.Remarks(), console.Activity()};
    RunGates(workspace, snapshot, gates, options,
             [&](const GateRun& run) { Show({run.result, run.handed}, run.result.log, console); });
    Lab lab{workspace, snapshot, wait_, console.Remarks(), console.Activity()};
    RunCampaign(lab, patches, {.jobs = jobs_.value_or(std::clamp(Processors() / 4, 1, 4)), .fresh = true},
                [&](const MutantResult& result) { Show({result}, result.log, console); });
    for (const std::string& probe : probes) {
      Show(RunLaneProbe(probe, workspace.root(), wait_), "", console);
    }
    console.Say(
        fmt::format("lane {}, {} of {}: {}", lane_, mine.size(), Count(std::ssize(items), "item"), tally_.Text()));
    return ExitCode(tally_.verdict());
  }

 private:
  void Show(const ItemResult& finding, const std::string& log, Console& console) {
    const Verdict verdict = VerdictOf(finding.result);
    console.EmitLine(WriteResult(finding.result));
    for (const std::string& line : finding.handed) {
      console.EmitLine(line);
    }
    tally_.Add(WordOf(finding.result), verdict);
    ShowItem(finding.result, console);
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
