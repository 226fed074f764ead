#include "probes/measure/ratio.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace measure {
namespace {

constexpr std::size_t kStretches = kFewestSamples;

// Of the logarithms of one run.
struct Level {
  double mean = 0, variance = 0;
};

// Stalls only ever add time, so the faster half says more of a stretch than its median does.
double FasterHalf(Samples stretch) {
  std::ranges::sort(stretch);
  stretch.resize((stretch.size() + 1) / 2);
  return std::reduce(stretch.begin(), stretch.end()) / static_cast<double>(stretch.size());
}

// The factors were chosen by simulation, to keep false alarms under 1 in 100 while drift is up to three times the
// noise.
Level LevelOf(Samples samples) {
  for (double& sample : samples) sample = std::log(sample);
  const std::size_t n = samples.size();
  Samples levels, steps;
  for (std::size_t i = 0; i < kStretches; ++i) {
    levels.push_back(FasterHalf({samples.data() + i * n / kStretches, samples.data() + (i + 1) * n / kStretches}));
  }
  const double mean = std::reduce(levels.begin(), levels.end()) / kStretches;
  double spread = 0;
  for (const double level : levels) spread += (level - mean) * (level - mean) / (kStretches - 1);

  // Steps between neighbours show the noise without the drift. For normal noise their median is 0.954 deviations.
  for (std::size_t i = 1; i < n; ++i) steps.push_back(std::abs(samples[i] - samples[i - 1]));
  const double noise = std::pow(Median(steps) / 0.954, 2) * kStretches / static_cast<double>(n);
  // Independent stretches would need a fifth of the spread. Drift that the noise hides needs more, and plain drift
  // most.
  return {mean, 0.65 * spread + 1.5 * std::max(0.0, spread - 2.4 * noise)};
}

}  // namespace

Estimate RatioOfRuns(const Samples& base, const Samples& fresh) {
  constexpr double kStudent = 3.355;  // 99%, with 8 degrees of freedom.
  const Level a = LevelOf(base), b = LevelOf(fresh);
  const double shift = b.mean - a.mean, reach = kStudent * std::sqrt(a.variance + b.variance);
  return {std::exp(shift), std::exp(shift - reach), std::exp(shift + reach)};
}

Estimate RatioOfPairs(const Samples& base, const Samples& fresh) {
  Samples ratios;
  for (std::size_t i = 0; i < base.size(); ++i) ratios.push_back(fresh.at(i) / base[i]);
  return MedianWithInterval(ratios, 0.99);
}

records::Change Classify(const Estimate& ratio, double threshold) {
  const double above = 1 + threshold, below = 1 / above;
  if (ratio.value > above && ratio.low > 1) return records::Change::kSlower;
  if (ratio.value < below && ratio.high < 1) return records::Change::kFaster;
  return ratio.low >= below && ratio.high <= above ? records::Change::kSame : records::Change::kInconclusive;
}

records::Comparison Conclude(const std::string& arm, const Samples& base, const Samples& fresh, const Estimate& ratio,
                             double threshold) {
  const records::Change change = Classify(ratio, threshold);
  return {arm,
          change,
          ratio.value,
          ratio.low,
          ratio.high,
          threshold,
          Median(base),
          Median(fresh),
          change == records::Change::kInconclusive ? "the interval is too wide; take more samples, on a quiet machine"
                                                   : ""};
}

}  // namespace measure
