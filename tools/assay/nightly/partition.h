// Dividing work among shards. It depends on its arguments alone and counts in integers, so that every machine agrees.
#pragma once

#include <map>

#include "tools/assay/nightly/run_history.h"

namespace assay {

inline constexpr std::int64_t kMostShards = 10000;

using Times = std::map<std::string, std::int64_t>;  // Milliseconds, by item.

// The median of each item's last five measured times, in `lane` or with no lane named in any. Results of `run` itself
// are left out, so that a shard that is run again after the merge finds the same times.
Times RecordedTimes(const RunHistory& past, const std::string& lane, const std::string& run);

// The shard of each item, from 1: longest first, each to the shard with the least so far. An item with no time counts
// as the mean of its kind. With no times at all, the items are dealt in turn.
std::vector<std::int64_t> Partition(const Strings& items, const Times& times, std::int64_t shards);

}  // namespace assay
