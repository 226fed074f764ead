// Summaries of samples that assume nothing about their distribution.
#pragma once

#include <vector>

namespace measure {

using Samples = std::vector<double>;

inline constexpr std::size_t kFewestSamples = 5;

struct Estimate {
  double value = 0, low = 0, high = 0;
};

double Median(Samples samples);

// The interval lies between two of the samples. With too few for the confidence, it is their whole range.
Estimate MedianWithInterval(Samples samples, double confidence);

}  // namespace measure
