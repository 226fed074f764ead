// New time over base time, with a 99% interval.
#pragma once

#include "probes/measure/statistics.h"
#include "records/probe_kinds.h"

namespace measure {

inline constexpr double kDefaultThreshold = 0.025;

// For two separate runs of at least kFewestSamples each, in the order in which they were taken. Neighbouring samples
// drift together, so the evidence is the levels of five stretches of each run, and drift within a run is taken to go
// on between the runs.
Estimate RatioOfRuns(const Samples& base, const Samples& fresh);

// For samples that were taken in turns, so that each pair shares its drift.
inline constexpr std::size_t kFewestPairs = 8;
Estimate RatioOfPairs(const Samples& base, const Samples& fresh);

// Slower or faster when the ratio is past the threshold and its interval leaves out 1; the same when the whole interval
// is within the threshold.
records::Change Classify(const Estimate& ratio, double threshold);

records::Comparison Conclude(const std::string& arm, const Samples& base, const Samples& fresh, const Estimate& ratio,
                             double threshold);

}  // namespace measure
