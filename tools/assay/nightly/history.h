// What past runs say of the lanes and gates. Each result is folded in as it is read, so years of runs fit in memory.
// This file decides which results count, and for which lanes.
#pragma once

#include "tools/assay/nightly/failures.h"
#include "tools/assay/nightly/flaky.h"
#include "tools/assay/nightly/lane_history.h"
#include "tools/assay/nightly/run_history.h"

namespace assay {

class History {
 public:
  // With no `lanes` named, it covers all lanes and all gates. The config must outlive it.
  History(const Config& config, const Strings& lanes, std::int64_t now_us);

  // A file, or a folder of them.
  void Read(const fs::path& path);
  // This checkout's own results, which are of no lane. Returns whether there is any.
  bool ReadStore(const fs::path& state);
  void Add(const PastResult& then);
  void Add(const records::MergedRun& run);

  // What was left out, and why.
  Strings Problems() const;

  // In the config's order.
  std::vector<records::LaneStatus> Lanes() const;

  // Each gate that is failing now, once for each lane and model of card.
  void ForEachFailure(const FailureFinder::Visitor& visit) const;

  FlakyFinder& flaky() { return flaky_; }

 private:
  bool IsBelievable(std::int64_t finished_us, Verdict verdict);
  void AddToEveryLaneOf(const Result& result);
  std::optional<std::string> LaneToListUnder(const std::string& gate, const std::string& named) const;

  const Config& config_;
  std::int64_t now_us_;
  NameSet gates_;
  std::map<std::string, LaneHistory> lanes_;
  std::map<std::string, std::set<const Lane*>> lanes_by_item_;
  FlakyFinder flaky_;
  FailureFinder failures_;
  Strings unreadable_;
  NameSet ambiguous_;
  std::int64_t in_future_ = 0;
};

}  // namespace assay
