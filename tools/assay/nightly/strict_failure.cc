#include "tools/assay/nightly/strict_failure.h"

#include <algorithm>

namespace assay {

void StrictFailure::Add(const std::string& run, const records::GateResult& result,
                        const std::optional<TestsPlace>& tests) {
  if (result.verdict == Verdict::kPass) {
    latest_pass_ = std::max(latest_pass_, Pass{result.finished_us, !result.reused, result.digest});
    if (result.strict) {
      std::int64_t& passed_us = passed_us_by_seed_[result.strict_seed];
      passed_us = std::max(passed_us, result.finished_us);
    }
  }
  const bool is_latest = !failure_ || result.finished_us > failure_->finished_us;
  if (result.verdict == Verdict::kFail && result.strict && is_latest) {
    failure_ = PastRun::Of(run, result, tests);
    seed_ = result.strict_seed;
  }
}

std::optional<StrictFailure::Unanswered> StrictFailure::BehindPasses() const {
  if (!failure_ || latest_pass_.finished_us <= failure_->finished_us || latest_pass_.digest != failure_->digest) {
    return std::nullopt;
  }
  const auto repeated = passed_us_by_seed_.find(seed_);
  if (repeated != passed_us_by_seed_.end() && repeated->second > failure_->finished_us) {
    return std::nullopt;
  }
  return Unanswered{*failure_, seed_, latest_pass_.finished_us};
}

}  // namespace assay
