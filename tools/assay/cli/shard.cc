#include "tools/assay/cli/shard.h"

#include <sys/utsname.h>

#include "tools/assay/nightly/partition.h"
#include "tools/assay/process/interrupt.h"

namespace assay {
namespace {

std::pair<std::int64_t, std::int64_t> ParseShard(std::string_view text) {
  const std::optional<std::int64_t> k = ConsumeNumber(text),
                                    n = Consume(text, "/") ? ConsumeNumber(text) : std::nullopt;
  if (!k || !n || !text.empty() || *k < 1 || *k > *n || *n > kMostShards) {
    throw Refused(fmt::format("--shard takes K/N, with K from 1 to N, and N up to {}", kMostShards));
  }
  return {*k, *n};
}

std::string HostName() {
  utsname host{};
  uname(&host);
  return host.nodename;
}

}  // namespace

void Shard::Declare(Options& options) {
  options.Optional("--shard", "K/N", text_, "Only the Kth of N parts, counting from 1; `assay merge` joins them");
  options.Optional("--times", "PATH", times_, "Balance the shards by these records, a file or a folder");
  options.Optional("--run-id", "ID", run_, "The same for all shards of a run, so that no other run's can stand in");
}

NameSet Shard::Choose(Of of, const Strings& names, const Workspace&, const Snapshot& snapshot, Console& console) const {
  if (!text_ && given()) {
    throw Refused("--times and --run-id go with --shard");
  }
  if (!text_) {
    return {names.begin(), names.end()};
  }
  Strings items;
  for (const std::string& name : names) {
    items.push_back(of == Of::kGates ? GateItem(name) : MutantItem(name));
  }
  NameSet mine;
  for (const std::string& item : Open(items, snapshot, console)) {
    mine.insert(item.substr(item.find(' ') + 1));
  }
  return mine;
}

NameSet Shard::Open(const Strings& items, const Snapshot& snapshot, Console& console) const {
  const auto [shard, shards] = ParseShard(text_.value_or("1/1"));
  records::ShardPlan plan{.shard = shard, .shards = shards, .items = items, .lane = lane_, .run = run_.value_or("")};
  plan.tree = TreeId(snapshot.tree);
  plan.commit = snapshot.commit;
  plan.uncommitted = snapshot.uncommitted;
  plan.host = HostName();
  plan.started_us = NowMicroseconds();
  // Never this machine's own state, which the other shards do not have.
  plan.owners = Partition(items, times_ ? ReadTimes(*times_, lane_, plan.run) : Times(), shards);
  console.Emit(plan);
  console.EndWith([started_us = plan.started_us](int exit_code) {
    const double seconds = static_cast<double>(NowMicroseconds() - started_us) / 1e6;
    return records::Write(records::ShardEnd{exit_code, Interrupted(), seconds});
  });
  NameSet mine;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (plan.owners[i] == shard) {
      mine.insert(items[i]);
    }
  }
  return mine;
}

}  // namespace assay
