#include "tools/assay/nightly/history.h"

#include <algorithm>

#include "tools/assay/store/store.h"

namespace assay {

History::History(const Config& config, const Strings& lanes, std::int64_t now_us) : config_(config), now_us_(now_us) {
  for (const Gate* gate : config.Select({}, lanes)) {
    gates_.insert(gate->name);
  }
  for (const Lane& lane : config.lanes) {
    if (lanes.empty() || Has(lanes, lane.name)) {
      lanes_.try_emplace(lane.name, lane, now_us);
    }
    for (const std::string& gate : lane.gates) {
      lanes_by_item_[GateItem(gate)].insert(&lane);
    }
    for (const std::string& probe : lane.probes) {
      lanes_by_item_[ProbeItem(probe)].insert(&lane);
    }
  }
}

void History::Read(const fs::path& path) {
  const auto add = [this](const auto& record) { Add(record); };
  unreadable_ = HistoryReader{add, add}.Read(path);
}

bool History::ReadStore(const fs::path& state) {
  const Store store(state);
  bool found = false;
  for (const std::string& gate : gates_) {
    const std::map<std::int64_t, TestsPlace> places = KeptTests(state, gate).Places();
    store.ForEachResult(gate, [&](records::GateResult result) {
      const auto place = places.find(result.finished_us);
      Add(PastResult{.result = std::move(result),
                     .tests = place == places.end() ? std::nullopt : std::optional(place->second)});
      found = true;
    });
  }
  return found;
}

// What is dated in the future would outrank every later result. That is safe only for a failure.
bool History::IsBelievable(std::int64_t finished_us, Verdict verdict) {
  if (!IsInFuture(finished_us, now_us_)) {
    return true;
  }
  ++in_future_;
  return verdict == Verdict::kFail;
}

void History::Add(const PastResult& then) {
  if (!IsBelievable(FinishedUs(then.result), VerdictOf(then.result))) {
    return;
  }
  const auto* gate = std::get_if<records::GateResult>(&then.result);
  if (gate != nullptr && gates_.contains(gate->gate)) {
    flaky_.Add(*gate, then.tests);
  }
  if (!then.lane_known) {
    return;
  }
  if (const auto listed = gate != nullptr ? LaneToListUnder(gate->gate, then.lane) : std::nullopt) {
    failures_.Add(*listed, then.run, *gate, then.tests);
  }
  if (then.lane.empty()) {
    AddToEveryLaneOf(then.result);
  } else if (const auto lane = lanes_.find(then.lane); lane != lanes_.end()) {
    lane->second.Add(then.result);
  }
}

// A failure is listed once. So a result of no lane goes to the one lane that is held to its gate, or else to the only
// lane that has the gate, or else to the empty name. Nothing for a gate or a lane that was not asked for.
std::optional<std::string> History::LaneToListUnder(const std::string& gate, const std::string& named) const {
  if (!gates_.contains(gate)) {
    return std::nullopt;
  }
  Strings all, held_to_it;
  if (const auto found = lanes_by_item_.find(GateItem(gate)); found != lanes_by_item_.end()) {
    for (const Lane* lane : found->second) {
      all.push_back(lane->name);
      if (lane->max_age_s) {
        held_to_it.push_back(lane->name);
      }
    }
  }
  if (!named.empty()) {
    return Has(all, named) && lanes_.contains(named) ? std::optional(named) : std::nullopt;
  }
  const Strings& candidates = held_to_it.empty() ? all : held_to_it;
  return candidates.size() == 1 && lanes_.contains(candidates.front()) ? candidates.front() : "";
}

// When several lanes with a `max_age` have a gate, nothing shows on which one's machines a result of no lane ran.
void History::AddToEveryLaneOf(const Result& result) {
  const auto found = lanes_by_item_.find(ItemOf(result));
  if (found == lanes_by_item_.end()) {
    return;
  }
  const auto& [item, lanes] = *found;
  const auto held_to_it = std::ranges::count_if(lanes, [](const Lane* lane) { return lane->max_age_s.has_value(); });
  if (held_to_it > 1 && std::holds_alternative<records::GateResult>(result)) {
    ambiguous_.insert(item);
    return;
  }
  for (const Lane* lane : lanes) {
    if (const auto history = lanes_.find(lane->name); history != lanes_.end()) {
      history->second.Add(result);
    }
  }
}

void History::Add(const records::MergedRun& run) {
  const auto lane = lanes_.find(run.lane);
  if (IsBelievable(run.finished_us, run.verdict) && lane != lanes_.end()) {
    lane->second.Add(run);
    failures_.Add(run);
  }
}

Strings History::Problems() const {
  Strings problems = unreadable_;
  if (in_future_ > 0) {
    problems.push_back(fmt::format("a clock is wrong: of {} dated in the future, only the failures count",
                                   Count(in_future_, "record")));
  }
  if (!ambiguous_.empty()) {
    problems.push_back(
        fmt::format("results of no lane are left out for {}, which several lanes have; record them with `assay nightly "
                    "L` or `assay run --lane L --shard 1/1`",
                    Some({ambiguous_.begin(), ambiguous_.end()})));
  }
  return problems;
}

void History::ForEachFailure(const FailureFinder::Visitor& visit) const {
  const auto has_lapsed = [this](const std::string& lane, const std::string& gate, const PastRun& failure) {
    return !lane.empty() && lanes_.at(lane).HasLapsed(GateItem(gate), failure.finished_us, failure.digest);
  };
  failures_.ForEach(has_lapsed, visit);
}

std::vector<records::LaneStatus> History::Lanes() const {
  std::vector<records::LaneStatus> statuses;
  for (const Lane& lane : config_.lanes) {
    if (const auto history = lanes_.find(lane.name); history != lanes_.end()) {
      statuses.push_back(history->second.Status());
    }
  }
  return statuses;
}

}  // namespace assay
