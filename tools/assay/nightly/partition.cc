#include "tools/assay/nightly/partition.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace assay {
namespace {

std::int64_t Milliseconds(const Result& result) {
  double seconds = std::visit([](const auto& record) { return record.seconds; }, result);
  if (const auto* mutant = std::get_if<records::MutantResult>(&result)) {
    seconds += mutant->build_seconds;
  }
  return seconds > 0.001 ? static_cast<std::int64_t>(std::min(seconds, 1e7) * 1000) : 1;
}

std::string KindOfItem(const std::string& item) { return item.substr(0, item.find(' ')); }

}  // namespace

void RecordedTimes::Add(const PastResult& then) {
  constexpr std::size_t kLatest = 5;
  const bool of_this_run = !run_.empty() && then.run == run_;
  const bool of_another_lane = !lane_.empty() && !then.lane.empty() && then.lane != lane_;
  if (!then.lane_known || of_this_run || of_another_lane || !Measured(then.result)) {
    return;
  }
  auto& kept = latest_[ItemOf(then.result)];
  kept.emplace(FinishedUs(then.result), Milliseconds(then.result));
  if (kept.size() > kLatest) {
    kept.erase(kept.begin());
  }
}

Times RecordedTimes::Medians() const {
  Times times;
  for (const auto& [item, kept] : latest_) {
    std::vector<std::int64_t> sorted;
    for (const auto& one : kept) {
      sorted.push_back(one.second);
    }
    std::ranges::sort(sorted);
    times[item] = sorted[sorted.size() / 2];
  }
  return times;
}

Times ReadTimes(const fs::path& path, const std::string& lane, const std::string& run) {
  RecordedTimes times(lane, run);
  HistoryReader{[&](const PastResult& then) { times.Add(then); }}.Read(path);
  return times.Medians();
}

std::vector<std::int64_t> Partition(const Strings& items, const Times& times, std::int64_t shards) {
  constexpr std::int64_t kUnknownMs = 1000;
  std::map<std::string, std::pair<std::int64_t, std::int64_t>> known;  // Sum and count, by kind.
  for (const std::string& item : items) {
    if (!times.contains(item)) {
      continue;
    }
    auto& [sum, count] = known[KindOfItem(item)];
    sum += times.at(item);
    ++count;
  }
  std::vector<std::int64_t> weights;
  for (const std::string& item : items) {
    const auto [sum, count] = known[KindOfItem(item)];
    weights.push_back(times.contains(item) ? times.at(item) : count > 0 ? sum / count : kUnknownMs);
  }

  std::vector<std::size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return weights[i]; });
  std::set<std::pair<std::int64_t, std::int64_t>> loads;
  for (std::int64_t shard = 1; shard <= shards; ++shard) {
    loads.emplace(0, shard);
  }
  std::vector<std::int64_t> owners(items.size());
  for (const std::size_t i : order) {
    const auto [load, shard] = loads.extract(loads.begin()).value();
    owners[i] = shard;
    loads.emplace(load + weights[i], shard);
  }
  return owners;
}

}  // namespace assay
