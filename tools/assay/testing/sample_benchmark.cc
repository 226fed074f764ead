// A real Google Benchmark binary that reports the time it is told to, for tests of what reads its JSON.
#include <benchmark/benchmark.h>

#include <cstdlib>

namespace {

void Broken(benchmark::State& state) { state.SkipWithError("no card"); }

void Told(benchmark::State& state) {
  const char* ms = std::getenv("SAMPLE_MS");
  for ([[maybe_unused]] auto _ : state) {
    state.SetIterationTime((ms != nullptr ? std::atof(ms) : 1) / 1000);
  }
  state.counters["misses"] = 0;  // Its coefficient of variation is written as NaN.
}

BENCHMARK(Broken);
BENCHMARK(Told)->UseManualTime()->Iterations(1)->Unit(benchmark::kMicrosecond);

}  // namespace
