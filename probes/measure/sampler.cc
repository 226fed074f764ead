#include "probes/measure/sampler.h"

#include <fmt/format.h>

#include <algorithm>

#include "probes/measure/witness.h"

namespace measure {
namespace {

using records::Verdict;

constexpr std::size_t kUnsampledRounds = 2, kMostSamples = 1000;

void RunOnce(const Arm& arm, std::size_t round, const Sampling& sampling) {
  records::Timing& result = *arm.result;
  try {
    arm.prepare();
    const double start = sampling.clock();
    arm.timed();
    const double ms = 1000 * (sampling.clock() - start);
    result.reason = arm.check();
    if (!result.reason.empty()) result.verdict = Verdict::kFail;
    if (round == 0) result.first_ms = ms;
    if (round >= kUnsampledRounds && result.samples_ms.size() < kMostSamples) result.samples_ms.push_back(ms);
  } catch (const records::NotMeasured& error) {
    result.verdict = Verdict::kNotMeasured;
    result.reason = error.what();
  }
  if (result.verdict != Verdict::kPass) result.samples_ms.clear();
}

void Summarise(records::Timing& result, double precision) {
  const Estimate median = result.samples_ms.empty() ? Estimate() : MedianWithInterval(result.samples_ms, 0.95);
  result.median_ms = median.value;
  result.low_ms = median.low;
  result.high_ms = median.high;
  result.gb_per_s = median.value > 0 ? static_cast<double>(result.bytes) / median.value / 1e6 : 0;
  result.converged = median.value > 0 && median.high - median.low <= 2 * precision * median.value;
}

}  // namespace

void Sampling::Check() const {
  if (repetitions < kFewestSamples || repetitions > kMostSamples) {
    throw records::Refused(
        fmt::format("--repetitions is {}; an interval needs at least {} repetitions, and {} is the limit", repetitions,
                    kFewestSamples, kMostSamples));
  }
}

void Sample(const std::vector<Arm>& arms, Sampling sampling) {
  sampling.Check();
  if (!sampling.clock) sampling.clock = Now;
  for (const Arm& arm : arms) arm.result->verdict = Verdict::kPass;
  const auto alive = [](const Arm& arm) { return arm.result->verdict == Verdict::kPass; };
  const auto open = [&](const Arm& arm) {
    return alive(arm) && !arm.result->converged && arm.result->samples_ms.size() < kMostSamples;
  };
  const double start = sampling.clock();
  for (std::size_t round = 0; std::ranges::any_of(arms, alive); ++round) {
    for (std::size_t i = 0; i < arms.size(); ++i) {
      const Arm& arm = arms[round % 2 == 0 ? i : arms.size() - 1 - i];  // No arm always follows the same one.
      if (alive(arm)) RunOnce(arm, round, sampling);
      Summarise(*arm.result, sampling.precision);
    }
    const double elapsed = sampling.clock() - start;
    if (round + 1 < kUnsampledRounds + sampling.repetitions || elapsed < kShortestWatchSeconds) continue;
    if (elapsed >= sampling.seconds || std::ranges::none_of(arms, open)) return;
  }
}

}  // namespace measure
