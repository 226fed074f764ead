#include "tools/assay/nightly/lane.h"

#include "tools/assay/mutation/curated/run.h"
#include "tools/assay/mutation/curated/select.h"
#include "tools/assay/run/run_gates.h"

namespace assay {

Strings LaneWork::Items() const {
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
  return items;
}

void LaneWork::KeepOnly(const NameSet& items) {
  std::erase_if(gates, [&](const Gate* gate) { return !items.contains(GateItem(gate->name)); });
  std::erase_if(patches, [&](const Patch& patch) { return !items.contains(MutantItem(patch.name)); });
  std::erase_if(probes, [&](const std::string& probe) { return !items.contains(ProbeItem(probe)); });
}

LaneWork WorkOfLane(const Workspace& workspace, const Snapshot& snapshot, const std::string& lane) {
  const Config& config = workspace.config();
  const Gates gates = config.Select({}, {lane});
  return {gates, SelectPatches(config, ReadPatches(workspace, snapshot), {}, gates), config.LaneNamed(lane).probes};
}

void RunLane(const Context& context, const fs::path& root, const LaneWork& work, const LaneOptions& options,
             const std::function<void(const ItemResult&, const std::string& log)>& done) {
  RunGates(context, work.gates, {.jobs = options.jobs, .only_worst = true},
           [&](const GateRun& run) { done({run.result, run.handed, run.tests}, run.result.log); });

  const CampaignOptions fresh{.jobs = options.jobs, .fresh = true};
  Campaign campaign(context, fresh, [&](const records::MutantResult& result) { done({result}, result.log); });
  RunCurated(campaign, ApplyPatches(root, context.snapshot, work.patches));

  const WorkMeter::Counting counting(*context.meter, {"probe", std::ssize(work.probes)});
  for (const std::string& probe : work.probes) {
    context.activity("measuring " + probe);
    done(RunLaneProbe(probe, options.run_probe), "");
    context.meter->Finish();
  }
}

}  // namespace assay
