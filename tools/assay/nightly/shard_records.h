// One shard's records, checked against its own plan.
#pragma once

#include <map>

#include "tools/assay/nightly/record_file.h"

namespace assay {

struct ItemResult {
  Result result;
  Strings handed;
  TestRecords tests;
};

struct ShardRecords {
  records::ShardStatus status;
  std::optional<records::ShardPlan> plan;  // Only a sound one.
  std::optional<records::ShardEnd> end;
  std::map<std::string, ItemResult> findings;  // By item.
  std::vector<records::GateResult> failures;   // Every failed gate, even one that is no finding of this shard.
  std::vector<records::UnprovenTests> unproven;
  std::optional<records::GeneratedSummary> generated;

  // The first cause stands, except that foreign outranks the others: none of such a shard's results are used.
  void Flag(records::ShardState state, const std::string& reason);
};

// At least one for any file, and more when several shards were joined into it.
std::vector<ShardRecords> ShardsIn(const RecordFile& file);

}  // namespace assay
