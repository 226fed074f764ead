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

// The same from lines of records, which may have no arm, or one with any number of samples.
std::map<std::string, Series> SeriesOfRecords(const std::string& text);

// Refuses two measurements whose conditions differ.
void RequireSameConditions(const std::string& arm, const Series& base, const Series& fresh);

// One for each arm of either side. Refuses two measurements of an arm whose conditions differ.
std::vector<records::Comparison> Compare(const std::map<std::string, Series>& base,
                                         const std::map<std::string, Series>& fresh, double threshold);

// For samples that were taken in turns.
records::Comparison CompareInPairs(const std::string& arm, const std::vector<double>& base,
                                   const std::vector<double>& fresh, double threshold);

// A slowdown fails, and an inconclusive comparison is not measured.
Verdict VerdictOf(records::Change change);

}  // namespace assay
