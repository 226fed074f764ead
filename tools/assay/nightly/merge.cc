#include "tools/assay/nightly/merge.h"

#include <algorithm>

#include "tools/assay/mutation/generated/count.h"

namespace assay {
namespace {

using records::ShardPlan;
using records::ShardState;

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
ItemResult FindingOf(const std::string& item, std::int64_t owner, const std::vector<ShardRecords*>& copies,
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

// A test is proven if any shard's mutants turned it red.
void AddUnproven(const records::UnprovenTests& more, std::vector<records::UnprovenTests>& all) {
  const auto same = std::ranges::find(all, more.gate, &records::UnprovenTests::gate);
  if (same == all.end()) {
    return all.push_back(more);
  }
  std::erase_if(same->tests, [&](const std::string& test) { return !Has(more.tests, test); });
}

void Conclude(Merged& merged, Verdict exits) {
  Verdict verdict = Verdict::kPass;
  Strings failed, shards, unmeasured;
  for (const records::ShardStatus& shard : merged.shards) {
    if (shard.state == ShardState::kWhole) {
      continue;
    }
    verdict = Verdict::kNotMeasured;
    shards.push_back(fmt::format("{} is {}", shard.shard > 0 ? fmt::format("shard {}", shard.shard) : shard.file,
                                 Name(shard.state)));
  }
  for (const ItemResult& finding : merged.findings) {
    const Verdict one = VerdictOf(finding.result);
    verdict = Worst(verdict, one);
    if (one != Verdict::kPass) {
      (one == Verdict::kFail ? failed : unmeasured).push_back(ItemOf(finding.result));
    }
  }
  Strings reasons;
  if (!failed.empty()) {
    reasons.push_back("failed: " + Some(failed));
  }
  if (!shards.empty()) {
    reasons.push_back(Some(shards));
  }
  if (!unmeasured.empty()) {
    reasons.push_back("not measured: " + Some(unmeasured));
  }
  if (merged.run.shards == 0) {
    verdict = Verdict::kNotMeasured;
    reasons.emplace_back("no shard of the run is here");
  }
  merged.run.verdict = Worst(verdict, exits);
  if (merged.run.verdict != verdict) {
    reasons.push_back(fmt::format("a shard's own exit code says {}", Name(exits)));
  }
  merged.run.reason = Printable(Join(reasons, "; "));
}

}  // namespace

Merged Merge(const std::vector<RecordFile>& files, const Expected& expected, std::int64_t now_us) {
  std::vector<ShardRecords> shards;
  for (const RecordFile& file : files) {
    std::ranges::move(ShardsIn(file), std::back_inserter(shards));
  }
  const ShardPlan plan =
      AgreedPlan(shards, expected)
          .value_or(
              ShardPlan{.lane = expected.lane.value_or(""), .run = expected.run.value_or(""), .started_us = now_us});
  Merged merged{{.lane = plan.lane,
                 .run = plan.run,
                 .tree = plan.tree,
                 .shards = plan.shards,
                 .started_us = plan.started_us,
                 .finished_us = now_us}};

  const std::optional<records::GeneratedSummary> campaign = AgreedCampaign(shards);
  std::map<std::int64_t, std::vector<ShardRecords*>> copies;
  for (ShardRecords& shard : shards) {
    if (Usable(shard)) {
      copies[shard.plan->shard].push_back(&shard);
    }
  }
  Verdict exits = Verdict::kPass;
  for (std::int64_t number = 1; number <= plan.shards; ++number) {
    const std::vector<ShardRecords*>& found = copies[number];
    if (found.empty()) {
      merged.shards.push_back({number, ShardState::kMissing, "no file holds it"});
    }
    for (ShardRecords* shard : found) {
      if (found.size() > 1) {
        shard->Flag(ShardState::kRepeated, fmt::format("it is here {} times", found.size()));
      }
      for (const records::UnprovenTests& tests : shard->unproven) {
        AddUnproven(tests, merged.unproven);
      }
      const bool unbuilt = shard->generated && NoneBuilt(*shard->generated, shard->findings.size());
      if (shard->end && shard->end->exit_code != (unbuilt ? records::kExitNotMeasured : records::kExitPass)) {
        exits = Worst(exits, shard->end->exit_code == records::kExitFail ? Verdict::kFail : Verdict::kNotMeasured);
      }
    }
  }
  for (const ShardRecords& shard : shards) {
    merged.shards.push_back(shard.status);
  }
  std::ranges::stable_sort(merged.shards, {}, &records::ShardStatus::shard);
  for (std::size_t i = 0; i < plan.items.size(); ++i) {
    merged.findings.push_back(FindingOf(plan.items[i], plan.owners[i], copies[plan.owners[i]], now_us));
  }
  Conclude(merged, exits);
  if (!campaign) {
    return merged;
  }
  std::vector<records::MutantResult> mutants;
  for (const ItemResult& finding : merged.findings) {
    if (const auto* mutant = std::get_if<records::MutantResult>(&finding.result)) {
      mutants.push_back(*mutant);
    }
  }
  merged.generated = CountCampaign(*campaign, mutants);
  if (NoneBuilt(merged.generated->summary, mutants.size())) {
    merged.Doubt("no mutant compiles");
  }
  return merged;
}

void Merged::Doubt(const std::string& reason) {
  run.verdict = Worst(run.verdict, Verdict::kNotMeasured);
  run.reason += (run.reason.empty() ? "" : "; ") + reason;
}

Strings Merged::Lines() const {
  Strings lines = {records::Write(run)};
  for (const records::ShardStatus& shard : shards) {
    lines.push_back(records::Write(shard));
  }
  for (const ItemResult& finding : findings) {
    lines.push_back(WriteResult(finding.result));
    lines.insert(lines.end(), finding.handed.begin(), finding.handed.end());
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
