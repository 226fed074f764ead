// Shards put together. The run passes only if every shard of one plan is there, once and whole, and every result
// passes.
#pragma once

#include "tools/assay/nightly/shard_records.h"
#include "tools/assay/store/campaigns.h"

namespace assay {

// What the caller knows of the run. Without it, the run is that of most shards.
struct Expected {
  std::optional<std::string> lane, run;
  bool any_age = false;  // Otherwise only a named run may be old.
};

struct Merged {
  records::MergedRun run;
  std::vector<records::ShardStatus> shards;
  std::vector<ItemResult> findings;  // One for each item of the plan, in its order.
  std::vector<records::UnprovenTests> unproven;
  std::optional<GeneratedCampaign> generated;  // Of all shards, when they ran generated mutants.

  // Makes the run not_measured, unless it failed.
  void Doubt(const std::string& reason);

  // Each is one record, or a piece of TestRecords.
  Strings Lines() const;
};

Merged Merge(const std::vector<RecordFile>& files, const Expected& expected, std::int64_t now_us);

}  // namespace assay
