// Compares two runs that have already happened, from their timed samples: a file of records, or Google Benchmark's
// JSON. Each arm keeps the conditions that it ran under, since a ratio of unlike runs says nothing about the code.
#pragma once

#include <map>

#include "records/probe_kinds.h"
#include "tools/assay/base/files.h"

namespace assay {

struct Series {
  std::vector<double> samples_ms;
  std::map<std::string, std::string> conditions;
  std::string problem;  // Why it is no measurement.
};

// By the name of the arm. Any record with `arm` and `samples_ms` counts. Refuses a file with none, an arm that comes
// twice, and one with too few samples.
std::map<std::string, Series> ReadSeries(const fs::path& file);

// One for each arm of either side. Refuses two measurements of an arm whose conditions differ.
std::vector<records::Comparison> Compare(const std::map<std::string, Series>& base,
                                         const std::map<std::string, Series>& fresh, double threshold);

// A slowdown fails, and an inconclusive comparison is not measured.
Verdict VerdictOf(records::Change change);

}  // namespace assay
