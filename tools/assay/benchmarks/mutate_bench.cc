// What `assay mutate` adds to each mutant.
#include "tools/assay/benchmarks/targets.h"

namespace assay::test {
namespace {

// The bare work is what the records say that builds and gates took. Start-up and the baseline are measured by a
// campaign of one mutant, and taken out.
void CostOfAMutant(benchmark::State& state) {
  constexpr int kMutants = 11;
  const Project project;
  WriteSample(project);
  for (int i = 0; i < 1000; ++i) {
    project.Write(fmt::format("other/{}/{}.cc", i % 40, i), std::to_string(i));
  }
  project.Must(
      "(echo '#include <iostream>'; echo '#include <map>'; echo 'extern \"C\" {'; cat src/add.c; echo '}') "
      ">src/add.cc; rm src/add.c\n"
      "sed -i 's/sample C/sample C CXX/; s|src/\\*.c|src/*.cc|' CMakeLists.txt");
  for (int i = 0; i < kMutants; ++i) {
    WriteMutant(project, fmt::format("m{}", i), fmt::format("sed -i 's/a + b/a - b - {}/' src/add.cc", i));
  }
  project.Must("assay mutate m0");
  for ([[maybe_unused]] auto _ : state) {
    double bare = 0;
    const auto beyond_bare = [&](const std::string& names) {
      Ran ran;
      const double whole = Seconds([&] { ran.out = project.Must("assay mutate --json --fresh -j1 " + names); });
      bare = 0;
      for (const auto& result : ran.All<records::MutantResult>()) {
        bare += result.build_seconds + result.seconds;
      }
      return whole - bare;
    };
    const double fixed = Median({beyond_bare("m0"), beyond_bare("m0"), beyond_bare("m0")});
    const double added = (Median({beyond_bare(""), beyond_bare(""), beyond_bare("")}) - fixed) / (kMutants - 1);
    state.counters["bare_ms"] = 1000 * bare / kMutants;
    state.counters["added_ms"] = 1000 * added;
    Report(state, "added_percent", 100 * added / (bare / kMutants), 10);
  }
}

BENCHMARK(CostOfAMutant)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace assay::test
