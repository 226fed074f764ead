// How the time and the memory that a gate takes grow with the number of its tests.
#include <fstream>

#include "tools/assay/benchmarks/targets.h"

namespace assay::test {
namespace {

// The names are as long as PyTorch's. Every hundredth test skips, and has an allowance of its own.
void WriteSuite(const Project& project, std::int64_t tests) {
  std::ofstream report(project.outside() / "report.xml");
  std::string allowances;
  report << "<testsuite>\n";
  for (std::int64_t i = 0; i < tests; ++i) {
    const std::string name = fmt::format("test_noncontiguous_samples_nn_functional_op{}_cuda_float32", i);
    const bool skips = i % 100 == 0;
    report << fmt::format("<testcase classname='test.test_ops.TestCommonCUDA' name='{}' time='0.01'>{}</testcase>\n",
                          name, skips ? "<skipped message='only on the CPU'/>" : "");
    if (skips) {
      allowances += fmt::format("'*.{}' = 'only on the CPU'\n", name);
    }
  }
  report << "</testsuite>\n";
  project.Gate(
      fmt::format("runner = 'junit'\ncommand = 'cp $OUTSIDE/report.xml $ASSAY_REPORT'\nmin_tests = {}\n"
                  "require_tests = ['*_op1_*']\n[gate.g.allow_skip]\n{}",
                  tests - tests / 100, allowances));
}

struct Cost {
  double seconds, mib;
};

Cost CostOf(std::int64_t tests) {
  const Project project;
  WriteSuite(project, tests);
  project.Commit();
  return {MedianSeconds(project, "assay run", 3), PeakMiB(project, "assay run")};
}

// Linear growth is a ratio of 10, and quadratic growth one of 100. Sorting the names adds a little to the time.
void JudgeTenTimesTheTests(benchmark::State& state) {
  for ([[maybe_unused]] auto _ : state) {
    const Cost tenth = CostOf(state.range(0) / 10), whole = CostOf(state.range(0));
    state.counters["seconds"] = whole.seconds;
    state.counters["peak_mib"] = whole.mib;
    Report(state, "time_ratio", whole.seconds / tenth.seconds, 14);
    Report(state, "memory_ratio", whole.mib / tenth.mib, 11);
  }
}

BENCHMARK(JudgeTenTimesTheTests)->Arg(1'000'000)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace assay::test
