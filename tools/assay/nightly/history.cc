#include "tools/assay/nightly/history.h"

#include <algorithm>
#include <set>

namespace assay {
namespace {

using records::GateResult;
using records::Recency;

struct Latest {
  const Result *any = nullptr, *measured = nullptr;
};

void KeepLater(const Result*& kept, const Result& result) {
  if (kept == nullptr || FinishedUs(*kept) < FinishedUs(result)) {
    kept = &result;
  }
}

std::map<std::string, Latest> LatestResults(const Lane& lane, const RunHistory& past) {
  std::map<std::string, Latest> latest;
  for (const std::string& gate : lane.gates) {
    latest[GateItem(gate)];
  }
  for (const std::string& probe : lane.probes) {
    latest[ProbeItem(probe)];
  }
  for (const PastResult& then : past.results) {
    const auto found = then.SpeaksFor(lane.name) ? latest.find(ItemOf(then.result)) : latest.end();
    if (found == latest.end()) {
      continue;
    }
    KeepLater(found->second.any, then.result);
    if (Measured(then.result)) {
      KeepLater(found->second.measured, then.result);
    }
  }
  return latest;
}

Verdict LatestRun(const Lane& lane, const RunHistory& past) {
  const records::MergedRun* latest = nullptr;
  for (const records::MergedRun& run : past.runs) {
    if (run.lane == lane.name && (latest == nullptr || latest->finished_us < run.finished_us)) {
      latest = &run;
    }
  }
  return latest != nullptr ? latest->verdict : Verdict::kPass;
}

std::string Since(const Latest& item) {
  if (item.any == item.measured) {
    return "";
  }
  return "; its latest run: " + std::visit([](const auto& record) { return Cut(record.reason, 300); }, *item.any);
}

}  // namespace

void DropFuture(RunHistory& past, std::int64_t now_us) {
  constexpr std::int64_t kClockSkewUs = 600'000'000;
  const auto ahead = [&](std::int64_t us) { return us > now_us + kClockSkewUs; };
  const std::size_t dropped =
      std::erase_if(past.results, [&](const PastResult& then) { return ahead(FinishedUs(then.result)); }) +
      std::erase_if(past.runs, [&](const records::MergedRun& run) { return ahead(run.finished_us); });
  if (dropped > 0) {
    past.problems.push_back(
        fmt::format("{} dated in the future left out; a clock is wrong", Count(static_cast<int>(dropped), "record")));
  }
}

void DropAmbiguous(RunHistory& past, const std::vector<Lane>& lanes) {
  std::map<std::string, std::set<std::string>> lanes_of;
  for (const Lane& lane : lanes) {
    if (!lane.max_age_s) {
      continue;
    }
    for (const std::string& gate : lane.gates) {
      lanes_of[GateItem(gate)].insert(lane.name);
    }
  }
  std::set<std::string> dropped;
  std::erase_if(past.results, [&](const PastResult& then) {
    if (!then.lane.empty() || lanes_of[ItemOf(then.result)].size() < 2) {
      return false;
    }
    dropped.insert(ItemOf(then.result));
    return true;
  });
  if (dropped.empty()) {
    return;
  }
  past.problems.push_back(
      fmt::format("results of no lane are left out for {}, which several lanes have; record them with `assay nightly "
                  "L` or `assay run --lane L --shard 1/1`",
                  Some({dropped.begin(), dropped.end()})));
}

records::LaneStatus StatusOfLane(const Lane& lane, const RunHistory& past, std::int64_t now_us) {
  records::LaneStatus status{.lane = lane.name, .max_age_s = lane.max_age_s.value_or(0)};
  const std::map<std::string, Latest> latest = LatestResults(lane, past);
  if (!lane.max_age_s) {
    status.state = Recency::kNoLimit;
  }
  status.reason = "it has no gate and no probe";
  if (latest.empty()) {
    return status;
  }

  status.latest = LatestRun(lane, past);
  std::set<std::string> cards;
  for (const auto& [name, item] : latest) {
    status.latest = Worst(status.latest, item.any != nullptr ? VerdictOf(*item.any) : Verdict::kNotMeasured);
    const auto* gate = std::get_if<GateResult>(item.measured);
    if (gate != nullptr && !gate->card.empty()) {
      cards.insert(gate->card);
    }
  }
  status.card = Join({cards.begin(), cards.end()});

  const auto when = [](const auto& item) {
    return item.second.measured != nullptr ? std::max<std::int64_t>(0, FinishedUs(*item.second.measured)) : 0;
  };
  const auto oldest = std::ranges::min_element(latest, {}, when);
  status.measured_us = when(*oldest);
  if (status.measured_us == 0) {
    status.reason = fmt::format("{} was never measured{}", oldest->first, Since(oldest->second));
    return status;
  }
  const double age_s = static_cast<double>(now_us - status.measured_us) / 1e6;
  status.reason = fmt::format("{} was last measured {} ago{}", oldest->first, Age(age_s), Since(oldest->second));
  if (lane.max_age_s) {
    status.state = age_s > *lane.max_age_s ? Recency::kOverdue : Recency::kRecent;
  }
  return status;
}

std::vector<records::FlakyGate> FlakyGates(const RunHistory& past) {
  // By time, since a result may be in a shard's file, in its merge, and reused later.
  std::map<std::tuple<std::string, std::string, std::string, Strings>, std::map<std::int64_t, const GateResult*>>
      groups;
  for (const PastResult& then : past.results) {
    const auto* result = std::get_if<GateResult>(&then.result);
    if (result == nullptr || result->digest.empty() || result->verdict == Verdict::kNotMeasured) {
      continue;
    }
    groups[{result->gate, result->digest, result->compute, result->files}][result->finished_us] = result;
  }
  std::vector<records::FlakyGate> flaky;
  for (const auto& [key, results] : groups) {
    records::FlakyGate gate{.gate = std::get<0>(key), .digest = std::get<1>(key), .compute = std::get<2>(key)};
    for (const auto& [us, result] : results) {
      ++(result->verdict == Verdict::kPass ? gate.passed : gate.failed);
      if (result->verdict == Verdict::kPass) {
        continue;
      }
      gate.last_failed_us = us;
      gate.reason = result->reason;
    }
    if (gate.passed > 0 && gate.failed > 0) {
      flaky.push_back(gate);
    }
  }
  std::ranges::stable_sort(flaky, std::greater(), &records::FlakyGate::last_failed_us);
  return flaky;
}

std::string Age(double seconds) {
  const auto minutes = static_cast<std::int64_t>(std::clamp(seconds, 0.0, 1e15) / 60), hours = minutes / 60;
  if (hours == 0) {
    return fmt::format("{} min", minutes);
  }
  if (hours < 48) {
    return fmt::format("{} h", hours);
  }
  return fmt::format("{} d", hours / 24) + (hours % 24 == 0 ? "" : fmt::format(" {} h", hours % 24));
}

}  // namespace assay
