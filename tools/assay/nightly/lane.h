// The policy of `assay nightly`: a lane's gates, their curated mutants, and its probes.
#pragma once

#include "tools/assay/mutation/curated/patch.h"
#include "tools/assay/nightly/lane_probe.h"
#include "tools/assay/nightly/shard_records.h"
#include "tools/assay/sandbox/context.h"

namespace assay {

struct LaneWork {
  Gates gates;
  std::vector<Patch> patches;
  Strings probes;

  // As a shard's plan names them.
  Strings Items() const;
  void KeepOnly(const NameSet& items);
};

LaneWork WorkOfLane(const Workspace& workspace, const Snapshot& snapshot, const std::string& lane);

struct LaneOptions {
  std::optional<int> jobs;
  ProbeRunner run_probe;
};

// The gates, then their mutants, then the probes. Nothing is reused. `done` also gets the path of the item's log.
void RunLane(const Context& context, const fs::path& root, const LaneWork& work, const LaneOptions& options,
             const std::function<void(const ItemResult&, const std::string& log)>& done);

}  // namespace assay
