// The latest strict failure of one gate on one model of card, and whether later passes have answered it.
//
// Any run but one under the failure's seed may miss the defect. So, as in the evidence, a pass answers the failure only
// if it had that seed, or if the gate's inputs have changed. Results may come in any order.
#pragma once

#include <map>
#include <optional>

#include "tools/assay/nightly/timeline.h"

namespace assay {

class StrictFailure {
 public:
  struct Unanswered {
    const PastRun& failure;
    std::int64_t seed, latest_pass_us;
  };

  void Add(const std::string& run, const records::GateResult& result, const std::optional<TestsPlace>& tests);

  // Nothing unless the gate has passed since, and none of those passes answers the failure.
  std::optional<Unanswered> BehindPasses() const;

 private:
  struct Pass {
    std::int64_t finished_us = 0;
    bool was_run = false;  // A reused pass has the time of the run that it came from, but may have another digest.
    std::string digest;

    auto operator<=>(const Pass&) const = default;
  };

  std::optional<PastRun> failure_;
  std::int64_t seed_ = 0;
  Pass latest_pass_;
  std::map<std::int64_t, std::int64_t> passed_us_by_seed_;
};

}  // namespace assay
