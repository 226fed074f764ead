// What the harness's benchmarks share. Each runs the real `assay` on a made-up project, measures it against the bare
// work in the same run, and holds the result to a target.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>

#include "tools/assay/testing/samples.h"

namespace assay::test {

inline double Seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double Median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

inline double MedianSeconds(const Project& project, const std::string& script, int runs) {
  std::vector<double> samples(runs);
  std::ranges::generate(samples, [&] { return Seconds([&] { project.Must(script); }); });
  return Median(samples);
}

// Two scripts that do the same work.
struct Rivals {
  std::string baseline, measured;
  std::string before_both = "true";
};

// They take turns, so that a slow minute slows both.
inline double MedianRatio(benchmark::State& state, const Project& project, const Rivals& rivals, int pairs) {
  std::vector<double> baselines, ratios;
  for (int i = 0; i < pairs; ++i) {
    project.Must(rivals.before_both);
    baselines.push_back(MedianSeconds(project, rivals.baseline, 1));
    ratios.push_back(MedianSeconds(project, rivals.measured, 1) / baselines.back());
  }
  state.counters["baseline_s"] = Median(baselines);
  return Median(ratios);
}

// A miss is an error, which fails ci/bench.
inline void Report(benchmark::State& state, const char* name, double value, double limit) {
  state.counters[name] = value;
  if (!(value < limit)) {
    state.SkipWithError(fmt::format("{} is {:.2f}, and must be under {}", name, value, limit).c_str());
  }
}

inline double PeakMiB(const Project& project, const std::string& command) {
  return std::stod(project.Must("command time -f %M -o $OUTSIDE/peak " + command + " >/dev/null; cat $OUTSIDE/peak")) /
         1024;
}

// lib0 to lib24, each with 40 folders of 100 files.
inline void WriteHundredThousandFiles(const Project& project) {
  project.Must(
      "for d in $(seq 0 24); do for s in $(seq 40); do mkdir -p lib$d/part$s; (cd lib$d/part$s; touch "
      "file{1..100}.cc); done; done");
}

}  // namespace assay::test
