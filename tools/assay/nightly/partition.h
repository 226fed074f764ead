// Dividing work among shards. It depends on its arguments alone and counts in integers, so that every machine agrees.
#pragma once

#include <map>

#include "tools/assay/nightly/run_history.h"

namespace assay {

inline constexpr std::int64_t kMostShards = 10000;

using Times = std::map<std::string, std::int64_t>;  // Milliseconds, by item.

// The median of each item's last five measured times, in `lane` or with no lane named in any. Results of `run` itself
// are left out, so that a shard that is run again after the merge finds the same times.
class RecordedTimes {
 public:
  RecordedTimes(std::string lane, std::string run) : lane_(std::move(lane)), run_(std::move(run)) {}
  void Add(const PastResult& then);
  Times Medians() const;

 private:
  std::string lane_, run_;
  std::map<std::string, std::set<std::pair<std::int64_t, std::int64_t>>> latest_;  // When, and how long.
};

// The same from a file, or a folder of them.
Times ReadTimes(const fs::path& path, const std::string& lane, const std::string& run);

// The shard of each item, from 1: longest first, each to the shard with the least so far. An item with no time counts
// as the mean of its kind. With no times at all, the items are dealt in turn.
std::vector<std::int64_t> Partition(const Strings& items, const Times& times, std::int64_t shards);

}  // namespace assay
