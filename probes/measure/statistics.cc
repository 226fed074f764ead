#include "probes/measure/statistics.h"

#include <algorithm>
#include <cmath>

namespace measure {

double Median(Samples samples) {
  std::ranges::sort(samples);
  return (samples.at((samples.size() - 1) / 2) + samples.at(samples.size() / 2)) / 2;
}

Estimate MedianWithInterval(Samples samples, double confidence) {
  std::ranges::sort(samples);
  // The number of samples below the true median is binomial. Drop from each end while that tail is small enough.
  const auto n = static_cast<double>(samples.size());
  std::size_t dropped = 0;
  double log_term = -n * std::log(2.0), tail = std::exp(log_term);
  for (double k = 1; k < n / 2; ++k) {
    log_term += std::log((n - k + 1) / k);
    tail += std::exp(log_term);
    if (2 * tail > 1 - confidence) break;
    ++dropped;
  }
  return {Median(samples), samples[dropped], samples[samples.size() - 1 - dropped]};
}

}  // namespace measure
