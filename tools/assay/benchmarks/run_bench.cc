// What `assay run` adds to its gates.
#include "tools/assay/benchmarks/targets.h"

namespace assay::test {
namespace {

void TrivialGateInAThousandFiles(benchmark::State& state) {
  const Project project;
  for (int i = 0; i < 1000; ++i) {
    project.Write(fmt::format("src/{}/{}.cc", i % 40, i), std::string(4000, 'x') + std::to_string(i));
  }
  project.Gate("build = 'true'\n" + Plain("echo ok"));
  project.Commit();
  project.Must("sleep 0.1; assay run");
  for ([[maybe_unused]] auto _ : state) {
    const double bare = MedianSeconds(project, "bash -c true; bash -c 'echo ok'", 31),
                 whole = MedianSeconds(project, "assay run", 31);
    state.counters["bare_ms"] = 1000 * bare;
    Report(state, "added_ms", 1000 * (whole - bare), 28);
  }
}

void GateThatPrintsTwoGigabytes(benchmark::State& state) {
  const Project project;
  project.Gate(
      Plain("head -c 1000000000 < <(yes 'a line of a very long log, as kernels print them'); head -c 1000000000 "
            "/dev/zero; echo; echo ok"));
  for ([[maybe_unused]] auto _ : state) {
    Report(state, "peak_MiB", PeakMiB(project, "assay run"), 64);
  }
}

// Each gate has inputs and outputs of its own, so that nothing can be shared between gates by chance.
double SecondsOfGates(int count) {
  const Project project;
  std::string config;
  for (int i = 0; i < count; ++i) {
    project.Write(fmt::format("src/g{}/a.cc", i), "");
    config += fmt::format("[gate.g{0}]\ninputs = ['g{0}/']\noutputs = ['g{0}-*.log']\n{1}", i, Plain("echo ok"));
  }
  project.Write("assay.toml", config);
  project.Commit();
  return MedianSeconds(project, "assay run --junit junit.xml --out records.jsonl", 3);
}

void TenTimesTheGates(benchmark::State& state) {
  for ([[maybe_unused]] auto _ : state) {
    const double few = SecondsOfGates(200);
    const double many = SecondsOfGates(2000);
    state.counters["200_gates_s"] = few;
    state.counters["2000_gates_s"] = many;
    Report(state, "ratio", many / few, 12);
  }
}

// A run of one gate pays for the snapshot too, and is taken out. Each gate has 4,000 of the files as its inputs.
void NarrowedGateInAHundredThousandFiles(benchmark::State& state) {
  constexpr int kGates = 25;
  const Project project;
  WriteHundredThousandFiles(project);
  std::string config;
  for (int i = 0; i < kGates; ++i) {
    config += fmt::format("[gate.g{0}]\ninputs = ['lib{0}/**', 'CMakeLists.txt', '*.cmake']\n{1}", i, Plain("echo ok"));
  }
  project.Write("assay.toml", config);
  project.Must("touch CMakeLists.txt a.cmake");
  project.Commit();
  project.Must("sleep 0.1; assay run g0");
  for ([[maybe_unused]] auto _ : state) {
    const double one = MedianSeconds(project, "assay run -j1 g0", 5);
    const double all = MedianSeconds(project, "assay run -j1", 5);
    state.counters["git_status_ms"] = 1000 * MedianSeconds(project, "git status --short", 5);
    state.counters["first_gate_ms"] = 1000 * one;
    Report(state, "added_ms", 1000 * (all - one) / (kGates - 1), 50);
  }
}

BENCHMARK(TrivialGateInAThousandFiles)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(GateThatPrintsTwoGigabytes)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(TenTimesTheGates)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(NarrowedGateInAHundredThousandFiles)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace assay::test
