#include "tools/assay/nightly/lane_history.h"

#include <algorithm>

namespace assay {

using records::Recency;

void LaneHistory::Latest::Add(const Sighting& sighting) {
  const auto rank = [](const Sighting& one) {  // Of two with the same time, the worse counts.
    return std::tuple(one.finished_us, one.verdict == Verdict::kFail, one.verdict == Verdict::kNotMeasured);
  };
  const auto keep_if_later = [&](std::optional<Sighting>& kept) {
    if (!kept || rank(*kept) < rank(sighting)) {
      kept = sighting;
    }
  };
  keep_if_later(any);
  if (sighting.measured) {
    keep_if_later(measured);
  }
  if (sighting.verdict == Verdict::kNotMeasured) {
    return;
  }
  keep_if_later(decided);
  if (!sighting.card.empty() || !sighting.compute.empty()) {
    keep_if_later(decided_by_card[{sighting.card, sighting.compute}]);
  }
}

Verdict LaneHistory::Latest::verdict() const {
  return decided ? Worst(any->verdict, decided->verdict) : Verdict::kNotMeasured;
}

std::int64_t LaneHistory::Latest::measured_us() const {
  return measured ? std::max<std::int64_t>(0, measured->finished_us) : 0;
}

LaneHistory::LaneHistory(const Lane& lane, std::int64_t now_us) : lane_(lane), now_us_(now_us) {
  for (const std::string& gate : lane.gates) {
    items_[GateItem(gate)];
  }
  for (const std::string& probe : lane.probes) {
    items_[ProbeItem(probe)];
  }
}

void LaneHistory::Add(const Result& result) {
  const auto item = items_.find(ItemOf(result));
  if (item == items_.end()) {
    return;
  }
  Sighting sighting{FinishedUs(result), VerdictOf(result)};
  sighting.measured = Measured(result) && !IsInFuture(sighting.finished_us, now_us_);
  sighting.reason = std::visit([](const auto& record) { return Cut(record.reason, 300); }, result);
  if (const auto* gate = std::get_if<records::GateResult>(&result)) {
    sighting.digest = gate->digest;
    sighting.card = gate->card;
    sighting.compute = gate->compute;
    item->second.strict_failures[{gate->card, gate->compute}].Add("", *gate, std::nullopt);
  }
  item->second.Add(sighting);
}

void LaneHistory::Add(const records::MergedRun& run) { runs_.Add({run.finished_us, run.verdict}); }

bool LaneHistory::IsOverdue(std::int64_t finished_us) const {
  return lane_.max_age_s && SecondsBetween(finished_us, now_us_) > *lane_.max_age_s;
}

bool LaneHistory::HasLapsed(const std::string& item, std::int64_t failed_us, const std::string& digest) const {
  const std::optional<Sighting>& latest = items_.at(item).decided;
  return IsOverdue(failed_us) && latest && digest != latest->digest;
}

// The failures that were followed by a pass on another model of card, or by one that lacked their strict seed.
Strings LaneHistory::StandingFailures() const {
  Strings failures;
  for (const auto& [name, item] : items_) {
    for (const auto& [card, last] : item.decided_by_card) {
      const bool passed_elsewhere = last->verdict == Verdict::kFail && item.decided->verdict == Verdict::kPass;
      const bool lapsed = HasLapsed(name, last->finished_us, last->digest);
      if (passed_elsewhere && !lapsed) {
        failures.push_back(fmt::format("{} failed on {}", name, last->card.empty() ? last->compute : last->card));
      }
    }
    for (const auto& [card, latest] : item.strict_failures) {
      const auto strict = latest.BehindPasses();
      if (strict && !HasLapsed(name, strict->failure.finished_us, strict->failure.digest)) {
        failures.push_back(fmt::format("{} failed with --strict-seed {}", name, strict->seed));
      }
    }
  }
  return failures;
}

std::string LaneHistory::Cards() const {
  NameSet cards;
  for (const auto& [name, item] : items_) {
    if (item.measured) {
      cards.insert(item.measured->card);
    }
  }
  cards.erase("");
  return Join({cards.begin(), cards.end()});
}

void LaneHistory::DescribeOldest(records::LaneStatus& status) const {
  const auto& [name, oldest] =
      *std::ranges::min_element(items_, {}, [](const auto& item) { return item.second.measured_us(); });
  status.measured_us = oldest.measured_us();
  if (status.measured_us == 0) {
    status.reason = name + " was never measured";
  } else {
    status.reason = fmt::format("{} was last measured {} ago", name, Age(SecondsBetween(status.measured_us, now_us_)));
  }
  if (oldest.any && !oldest.any->measured) {
    status.reason += "; its latest run: " + oldest.any->reason;
  }
  if (lane_.max_age_s && status.measured_us != 0) {
    status.state = IsOverdue(status.measured_us) ? Recency::kOverdue : Recency::kRecent;
  }
}

records::LaneStatus LaneHistory::Status() const {
  records::LaneStatus status{.lane = lane_.name,
                             .state = lane_.max_age_s ? Recency::kNever : Recency::kNoLimit,
                             .max_age_s = lane_.max_age_s.value_or(0),
                             .card = Cards(),
                             .reason = "it has no gate and no probe"};
  if (items_.empty()) {
    return status;
  }
  DescribeOldest(status);
  status.latest = runs_.any ? runs_.verdict() : Verdict::kPass;
  for (const auto& [name, item] : items_) {
    status.latest = Worst(status.latest, item.verdict());
  }
  if (const Strings failures = StandingFailures(); !failures.empty()) {
    status.latest = Verdict::kFail;
    status.reason += "; " + Some(failures);
  }
  return status;
}

bool IsInFuture(std::int64_t time_us, std::int64_t now_us) {
  constexpr std::int64_t kClockSkewUs = 600'000'000;
  return time_us > now_us + kClockSkewUs;
}

double SecondsBetween(std::int64_t earlier_us, std::int64_t later_us) {
  return (static_cast<double>(later_us) - static_cast<double>(earlier_us)) / 1e6;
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
