#include "tools/assay/nightly/merge.h"

#include <algorithm>

#include "tools/assay/mutation/generated/count.h"

namespace assay {
namespace {

using records::ShardPlan;
using records::ShardState;
using ShardCopies = std::map<std::int64_t, std::vector<const ShardRecords*>>;  // By the shard's number.

std::string OtherRun(const ShardPlan& plan, const Expected& expected) {
  if (expected.run && plan.run != *expected.run) {
    return fmt::format("it is of the run '{}', not '{}'", plan.run, *expected.run);
  }
  if (expected.lane && plan.lane != *expected.lane) {
    return plan.lane.empty() ? "it is of no lane; shards of `assay nightly L` and `assay run --lane L` are"
                             : fmt::format("it is of the lane '{}', not '{}'", plan.lane, *expected.lane);
  }
  return "";
}

// Empty when the two are shards of one run.
std::string Difference(const ShardPlan& plan, const ShardPlan& ours) {
  if (std::string other = OtherRun(plan, {ours.lane, ours.run}); !other.empty()) {
    return other;
  }
  if (plan.tree != ours.tree) {
    return "it ran on other content: another commit, an edit, or an untracked file";
  }
  if (plan.shards != ours.shards) {
    return fmt::format("it is one of {} shards, not of {}", plan.shards, ours.shards);
  }
  if (plan.items != ours.items) {
    return "it selected other work; give every shard the same command";
  }
  return plan.owners != ours.owners ? "it divided the work otherwise; give every shard the same --times" : "";
}

bool Usable(const ShardRecords& shard) { return shard.plan && shard.status.state != ShardState::kForeign; }

// Shards of one content may be at different commits, or at none. A commit that holds just that content names it best.
void TakeBetterCommit(const ShardPlan& other, ShardPlan& plan) {
  const auto rank = [](const ShardPlan& one) { return std::pair(!one.commit.empty(), !one.uncommitted); };
  if (rank(other) > rank(plan)) {
    plan.commit = other.commit;
    plan.uncommitted = other.uncommitted;
  }
}

// The plan that most shards have, and of equals the latest. The other shards are flagged.
std::optional<ShardPlan> AgreedPlan(std::vector<ShardRecords>& shards, const Expected& expected) {
  std::vector<std::pair<int, const ShardPlan*>> votes;
  for (ShardRecords& shard : shards) {
    if (!shard.plan) {
      continue;
    }
    if (const std::string other = OtherRun(*shard.plan, expected); !other.empty()) {
      shard.Flag(ShardState::kForeign, other);
      continue;
    }
    const auto same =
        std::ranges::find_if(votes, [&](const auto& vote) { return Difference(*shard.plan, *vote.second).empty(); });
    ++(same != votes.end() ? *same : votes.emplace_back(0, &*shard.plan)).first;
  }
  if (votes.empty()) {
    return std::nullopt;
  }
  ShardPlan plan = *std::ranges::max(votes, {}, [](const auto& vote) {
                      return std::pair(vote.first, vote.second->started_us);
                    }).second;
  for (ShardRecords& shard : shards) {
    if (!Usable(shard)) {
      continue;
    }
    if (const std::string other = Difference(*shard.plan, plan); !other.empty()) {
      shard.Flag(ShardState::kForeign, other);
    } else {
      plan.started_us = std::min(plan.started_us, shard.plan->started_us);
      TakeBetterCommit(*shard.plan, plan);
    }
  }
  return plan;
}

// A plan names generated mutants and not the gates that they are tried against, which only a summary shows.
std::optional<records::GeneratedSummary> AgreedCampaign(std::vector<ShardRecords>& shards) {
  std::optional<records::GeneratedSummary> all;
  for (ShardRecords& shard : shards) {
    if (!Usable(shard) || !shard.generated) {
      continue;
    }
    const records::GeneratedSummary& one = *shard.generated;
    if (!all) {
      all = {.gates = one.gates,
             .digest = one.digest,
             .scope = std::string(Trim(ReplaceAll(one.scope, kOneShard, ""))),
             .equivalent = one.equivalent,
             .in_macros = one.in_macros};
    }
    if (one.digest != all->digest) {
      shard.Flag(ShardState::kForeign, "its mutants met other gates; give every shard the same command");
      continue;
    }
    all->seconds += one.seconds;
    all->finished_us = std::max(all->finished_us, one.finished_us);
  }
  return all;
}

// Such a campaign is not measured, but that is for the whole run to say and not for a shard of it.
bool NoneBuilt(const records::GeneratedSummary& summary, std::size_t mutants) {
  return mutants > 0 && std::cmp_equal(summary.not_built, mutants);
}

// Of a repeated shard only a failure is believed, or running it until it passes would hide one.
ItemResult FindingOf(const std::string& item, std::int64_t owner, const std::vector<const ShardRecords*>& copies,
                     std::int64_t now_us) {
  ShardState state = ShardState::kMissing;
  for (const ShardRecords* shard : copies) {
    state = copies.size() > 1 ? ShardState::kRepeated : shard->status.state;
    const auto found = shard->findings.find(item);
    if (found == shard->findings.end()) {
      continue;
    }
    if (state != ShardState::kRepeated || VerdictOf(found->second.result) == Verdict::kFail) {
      return found->second;
    }
  }
  return {Unmeasured(item, fmt::format("shard {} is {}", owner, Name(state)), now_us)};
}

// A shard that divided the work otherwise is foreign, yet a gate that it saw fail did fail on this run's content.
std::map<std::string, Result> FailedGates(const std::vector<ShardRecords>& shards, const ShardPlan& plan) {
  std::map<std::string, Result> failed;
  for (const ShardRecords& shard : shards) {
    if (!shard.plan || !OtherRun(*shard.plan, {plan.lane, plan.run}).empty()) {
      continue;
    }
    for (const records::GateResult& failure : shard.failures) {
      if (failure.tree == plan.tree) {
        failed.emplace(GateItem(failure.gate), failure);
      }
    }
  }
  return failed;
}

// The usable shards. Those that are here more than once are flagged.
ShardCopies SortIntoCopies(std::vector<ShardRecords>& shards, const ShardPlan& plan) {
  ShardCopies copies;
  for (std::int64_t number = 1; number <= plan.shards; ++number) {
    copies[number];
  }
  for (const ShardRecords& shard : shards) {
    if (Usable(shard)) {
      copies.at(shard.plan->shard).push_back(&shard);
    }
  }
  for (ShardRecords& shard : shards) {
    if (const std::size_t times = Usable(shard) ? copies.at(shard.plan->shard).size() : 0; times > 1) {
      shard.Flag(ShardState::kRepeated, fmt::format("it is here {} times", times));
    }
  }
  return copies;
}

std::vector<records::ShardStatus> Statuses(const std::vector<ShardRecords>& shards, const ShardCopies& copies) {
  std::vector<records::ShardStatus> statuses;
  for (const auto& [number, found] : copies) {
    if (found.empty()) {
      statuses.push_back({number, ShardState::kMissing, "no file holds it"});
    }
  }
  std::ranges::transform(shards, std::back_inserter(statuses), &ShardRecords::status);
  std::ranges::stable_sort(statuses, {}, &records::ShardStatus::shard);
  return statuses;
}

std::vector<ItemResult> Findings(const ShardPlan& plan, const ShardCopies& copies,
                                 const std::map<std::string, Result>& failed_gates, std::int64_t now_us) {
  std::vector<ItemResult> findings;
  for (std::size_t i = 0; i < plan.items.size(); ++i) {
    ItemResult finding = FindingOf(plan.items[i], plan.owners[i], copies.at(plan.owners[i]), now_us);
    const auto failure = failed_gates.find(plan.items[i]);
    if (failure != failed_gates.end() && VerdictOf(finding.result) != Verdict::kFail) {
      finding = {failure->second};
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

// A test is proven if any shard's mutants turned it red.
std::vector<records::UnprovenTests> UnprovenByAll(const std::vector<ShardRecords>& shards) {
  std::map<std::string, records::UnprovenTests> by_gate;
  for (const ShardRecords& shard : shards) {
    if (!Usable(shard)) {
      continue;
    }
    for (const records::UnprovenTests& here : shard.unproven) {
      const NameSet unproven_here(here.tests.begin(), here.tests.end());
      records::UnprovenTests& so_far = by_gate.try_emplace(here.gate, here).first->second;
      std::erase_if(so_far.tests, [&](const std::string& test) { return !unproven_here.contains(test); });
    }
  }
  std::vector<records::UnprovenTests> all;
  for (auto& [gate, tests] : by_gate) {
    all.push_back(std::move(tests));
  }
  return all;
}

Verdict VerdictOfExit(const ShardRecords& shard) {
  if (!Usable(shard) || !shard.end) {
    return Verdict::kPass;
  }
  const bool unbuilt = shard.generated && NoneBuilt(*shard.generated, shard.findings.size());
  if (shard.end->exit_code == (unbuilt ? records::kExitNotMeasured : records::kExitPass)) {
    return Verdict::kPass;
  }
  return shard.end->exit_code == records::kExitFail ? Verdict::kFail : Verdict::kNotMeasured;
}

void Lower(records::MergedRun& run, Verdict verdict, const std::string& reason) {
  run.verdict = Worst(run.verdict, verdict);
  run.reason += (run.reason.empty() ? "" : "; ") + Printable(reason);
}

void LowerForItems(Merged& merged, Verdict verdict, const std::string& label) {
  Strings items;
  for (const ItemResult& finding : merged.findings) {
    if (VerdictOf(finding.result) == verdict) {
      items.push_back(ItemOf(finding.result));
    }
  }
  if (!items.empty()) {
    Lower(merged.run, verdict, label + Some(items));
  }
}

void LowerForShards(Merged& merged) {
  Strings faults;
  for (const records::ShardStatus& shard : merged.shards) {
    if (shard.state != ShardState::kWhole) {
      const std::string name = shard.shard > 0 ? fmt::format("shard {}", shard.shard) : shard.file;
      faults.push_back(fmt::format("{} is {}", name, Name(shard.state)));
    }
  }
  if (!faults.empty()) {
    merged.Doubt(Some(faults));
  }
}

void Conclude(Merged& merged, const std::vector<ShardRecords>& shards) {
  merged.run.verdict = Verdict::kPass;
  LowerForItems(merged, Verdict::kFail, "failed: ");
  LowerForShards(merged);
  LowerForItems(merged, Verdict::kNotMeasured, "not measured: ");
  if (merged.run.shards == 0) {
    merged.Doubt("no shard of the run is here");
  }
  Verdict with_exits = merged.run.verdict;
  for (const ShardRecords& shard : shards) {
    with_exits = Worst(with_exits, VerdictOfExit(shard));
  }
  if (with_exits != merged.run.verdict) {
    Lower(merged.run, with_exits, fmt::format("a shard's own exit code says {}", Name(with_exits)));
  }
}

// If tonight's shards never started, last night's files are still there, and are whole.
void DoubtIfOld(Merged& merged, std::int64_t now_us) {
  constexpr std::int64_t kHourUs = 3'600'000'000, kMostHours = 12;
  if (const std::int64_t hours = (now_us - merged.run.started_us) / kHourUs; hours >= kMostHours) {
    merged.Doubt(fmt::format(
        "a shard started {} hours ago, and may be of an earlier run; name the run with --run-id, or add --any-age",
        hours));
  }
}

void AddCampaign(Merged& merged, const records::GeneratedSummary& campaign) {
  std::vector<records::MutantResult> mutants;
  for (const ItemResult& finding : merged.findings) {
    if (const auto* mutant = std::get_if<records::MutantResult>(&finding.result)) {
      mutants.push_back(*mutant);
    }
  }
  merged.generated = CountCampaign(campaign, mutants);
  if (NoneBuilt(merged.generated->summary, mutants.size())) {
    merged.Doubt("no mutant compiles");
  }
}

}  // namespace

Merged Merge(const std::vector<RecordFile>& files, const Expected& expected, std::int64_t now_us) {
  std::vector<ShardRecords> shards;
  for (const RecordFile& file : files) {
    std::ranges::move(ShardsIn(file), std::back_inserter(shards));
  }
  const ShardPlan no_plan{.lane = expected.lane.value_or(""), .run = expected.run.value_or(""), .started_us = now_us};
  const ShardPlan plan = AgreedPlan(shards, expected).value_or(no_plan);
  const std::optional<records::GeneratedSummary> campaign = AgreedCampaign(shards);
  const ShardCopies copies = SortIntoCopies(shards, plan);

  Merged merged{{.lane = plan.lane,
                 .run = plan.run,
                 .tree = plan.tree,
                 .shards = plan.shards,
                 .started_us = plan.started_us,
                 .finished_us = now_us,
                 .commit = plan.commit,
                 .uncommitted = plan.uncommitted}};
  merged.shards = Statuses(shards, copies);
  merged.findings = Findings(plan, copies, FailedGates(shards, plan), now_us);
  merged.unproven = UnprovenByAll(shards);
  Conclude(merged, shards);
  if (!expected.run && !expected.any_age) {
    DoubtIfOld(merged, now_us);
  }
  if (campaign) {
    AddCampaign(merged, *campaign);
  }
  return merged;
}

void Merged::Doubt(const std::string& reason) { Lower(run, Verdict::kNotMeasured, reason); }

Strings Merged::Lines() const {
  Strings lines = {records::Write(run)};
  for (const records::ShardStatus& shard : shards) {
    lines.push_back(records::Write(shard));
  }
  for (const ItemResult& finding : findings) {
    lines.push_back(WriteResult(finding.result));
    lines.insert(lines.end(), finding.handed.begin(), finding.handed.end());
    finding.tests.ForEachPiece([&](const std::string& piece) { lines.push_back(piece); });
  }
  for (const records::UnprovenTests& tests : unproven) {
    lines.push_back(records::Write(tests));
  }
  if (generated) {
    lines.push_back(records::Write(generated->summary));
  }
  return lines;
}

}  // namespace assay
