// Times several arms in turns, so that drift falls on all alike.
#pragma once

#include <functional>

#include "probes/measure/statistics.h"
#include "records/probe_kinds.h"

namespace measure {

// Only `timed` is on the clock. Each step has finished, on the card too, when it returns.
struct Arm {
  records::Timing* result;  // With its name and bytes. The sampler fills in the rest.
  std::function<void()> prepare, timed;
  std::function<std::string()> check;  // What is wrong with the bytes; empty when nothing is.
};

struct Sampling {
  std::size_t repetitions = 15;   // The fewest samples.
  double seconds = 10;            // No round starts after this, once there are enough samples.
  double precision = 0.01;        // Half of the median's 95% interval, relative to the median.
  std::function<double()> clock;  // In seconds. Tests replace it.

  // Throws Refused.
  void Check() const;
};

// After one first run and one more to warm up, it samples until every interval is tight or the time is up, and for long
// enough that a witness can judge. An arm with wrong bytes fails, one that throws NotMeasured is not measured, and the
// others go on.
void Sample(const std::vector<Arm>& arms, Sampling sampling);

}  // namespace measure
