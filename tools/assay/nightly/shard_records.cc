#include "tools/assay/nightly/shard_records.h"

#include <algorithm>
#include <set>

#include "records/kernel_launches.h"
#include "tools/assay/nightly/partition.h"
#include "tools/assay/sandbox/execute.h"

namespace assay {
namespace {

using records::ShardPlan;
using records::ShardState;

bool Sound(const ShardPlan& plan) {
  const auto in_range = [&](std::int64_t shard) { return shard >= 1 && shard <= plan.shards; };
  return plan.shards <= kMostShards && in_range(plan.shard) && plan.items.size() == plan.owners.size() &&
         std::ranges::all_of(plan.owners, in_range) && std::ranges::all_of(plan.items, IsItem) &&
         std::set(plan.items.begin(), plan.items.end()).size() == plan.items.size();
}

class Reader {
 public:
  explicit Reader(const std::string& file) : file_(file) {}

  // It comes before the plan, if the command got as far as that.
  void operator()(const records::UnfinishedRun&) {
    Open().Flag(ShardState::kCancelled, "it was killed, interrupted or refused, or still runs");
    awaits_plan_ = true;
  }

  void operator()(const ShardPlan& plan) {
    ShardRecords& shard = std::exchange(awaits_plan_, false) ? Current() : Open();
    if (!Sound(plan)) {
      return shard.Flag(ShardState::kTorn, "its shard_plan contradicts itself");
    }
    shard.plan = plan;
    shard.status.shard = plan.shard;
    shard.status.host = plan.host;
    for (std::size_t i = 0; i < plan.items.size(); ++i) {
      if (plan.owners[i] == plan.shard) {
        owed_.insert(plan.items[i]);
      }
    }
  }

  void operator()(const Result& result) {
    ShardRecords& shard = Current();
    if (!shard.plan) {
      return shard.Flag(ShardState::kForeign, "it has results and no shard_plan; run with --shard");
    }
    const std::string item = ItemOf(result);
    const auto* gate = std::get_if<records::GateResult>(&result);
    if (gate != nullptr && gate->verdict == Verdict::kFail) {
      shard.failures.push_back(*gate);
    }
    latest_ = nullptr;
    if (const auto earlier = shard.findings.find(item); earlier != shard.findings.end()) {
      shard.Flag(ShardState::kRepeated, "it has two results for " + item);
      if (VerdictOf(result) == Verdict::kFail) {
        earlier->second = {result};
      }
    } else if (owed_.erase(item) == 0) {
      shard.Flag(ShardState::kForeign, fmt::format("it has a result for {}, which is not its work", item));
    } else if (gate != nullptr && !gate->reused && gate->tree != shard.plan->tree) {
      shard.Flag(ShardState::kForeign, fmt::format("its result for {} is from other content", item));
    } else {
      latest_ = &(shard.findings[item] = {result});
    }
  }

  void operator()(const records::ShardEnd& end) {
    ShardRecords& shard = Current();
    shard.end = end;
    shard.status.seconds = end.seconds;
    latest_ = nullptr;
    if (end.interrupted) {
      shard.Flag(ShardState::kCancelled, "it was interrupted");
    }
    if (!owed_.empty()) {
      shard.Flag(ShardState::kTorn, "it has no result for " + Some({owed_.begin(), owed_.end()}));
    }
  }

  void operator()(const records::MergedRun&) { Open().Flag(ShardState::kForeign, "it is a merge, not a shard"); }
  void operator()(const records::UnprovenTests& tests) { Current().unproven.push_back(tests); }
  void operator()(const records::GeneratedSummary& summary) { Current().generated = summary; }
  void operator()(const BadLine& line) { Current().Flag(ShardState::kTorn, line.why); }
  void operator()(const TestLines& lines) {
    if (latest_ != nullptr && lines.AreOf(latest_->result)) {
      latest_->tests.Add(lines.tests);
    }
  }
  void operator()(const OtherRecord& record) {
    const bool is_of_the_card = records::KindOfLine(record.line) == records::KernelLaunches::kKind.name;
    if (latest_ != nullptr && (is_of_the_card || MayBeHanded(record.line))) {
      latest_->handed.push_back(record.line);
    }
  }

  std::vector<ShardRecords> Finish() {
    if (shards_.empty()) {
      Open();
    }
    for (ShardRecords& shard : shards_) {
      if (!shard.plan) {
        shard.Flag(ShardState::kTorn, "it has no shard_plan");
      }
      if (!shard.end) {
        shard.Flag(ShardState::kCancelled, "it has no shard_end: it was killed or refused, or still runs");
      }
    }
    return std::move(shards_);
  }

 private:
  ShardRecords& Open() {
    awaits_plan_ = false;
    owed_.clear();
    latest_ = nullptr;
    return shards_.emplace_back(ShardRecords{{.state = ShardState::kWhole, .file = file_}});
  }
  ShardRecords& Current() { return shards_.empty() || shards_.back().end ? Open() : shards_.back(); }

  const std::string& file_;
  std::vector<ShardRecords> shards_;
  std::set<std::string> owed_;
  ItemResult* latest_ = nullptr;
  bool awaits_plan_ = false;
};

}  // namespace

void ShardRecords::Flag(ShardState state, const std::string& reason) {
  if (status.state == ShardState::kForeign || (status.state != ShardState::kWhole && state != ShardState::kForeign)) {
    return;
  }
  status.state = state;
  status.reason = Printable(reason);
}

std::vector<ShardRecords> ShardsIn(const RecordFile& file) {
  Reader reader(file.name);
  for (const Line& line : file.lines) {
    std::visit(reader, line);
  }
  return reader.Finish();
}

}  // namespace assay
