// The harness's speed and memory targets. Each is measured against the bare work in the same run.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>

#include "tools/assay/evidence/block.h"
#include "tools/assay/testing/samples.h"

namespace assay::test {
namespace {

double Seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double Median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

double MedianSeconds(const Project& project, const std::string& script, int runs) {
  std::vector<double> samples(runs);
  std::ranges::generate(samples, [&] { return Seconds([&] { project.Must(script); }); });
  return Median(samples);
}

void Report(benchmark::State& state, const char* name, double value, double limit) {
  state.counters[name] = value;
  if (!(value < limit)) {
    state.SkipWithError(fmt::format("{} is {:.1f}, and must be under {}", name, value, limit).c_str());
  }
}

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
    Report(state, "added_ms", 1000 * (whole - bare), 50);
  }
}

void GateThatPrintsTwoGigabytes(benchmark::State& state) {
  const Project project;
  project.Gate(
      Plain("head -c 1000000000 < <(yes 'a line of a very long log, as kernels print them'); head -c 1000000000 "
            "/dev/zero; echo; echo ok"));
  for ([[maybe_unused]] auto _ : state) {
    Report(
        state, "peak_MiB",
        std::stod(project.Must("command time -f %M -o $OUTSIDE/peak assay run >/dev/null; cat $OUTSIDE/peak")) / 1024,
        64);
  }
}

// Half of the gates read the whole tree, and each of the others has patterns of its own.
void VerifyFiftyGatesOnAHundredThousandFiles(benchmark::State& state) {
  const Project project;
  project.Must(
      "for d in $(seq 0 24); do for s in $(seq 40); do mkdir -p lib$d/part$s; (cd lib$d/part$s; touch "
      "file{1..100}.cc); done; done");
  std::string config = "[evidence]\nignore = ['docs/**', '/*.md']\n";
  for (int i = 0; i < 50; ++i) {
    config += fmt::format("[gate.g{}]\n{}", i, Plain("echo ok"));
    if (i < 25) {
      config += fmt::format("inputs = ['lib{}/**', 'CMakeLists.txt', '*.cmake']\n", i);
    }
  }
  project.Write("assay.toml", config);
  project.Must("touch CMakeLists.txt a.cmake");
  project.Commit();
  project.MakeEvidence();
  project.Must("git checkout -qb change; echo 1 >lib3/part3/file3.cc; git commit -qam edit");
  for ([[maybe_unused]] auto _ : state) {
    state.counters["git_ls_tree_ms"] = 1000 * MedianSeconds(project, "git ls-tree -r HEAD >/dev/null", 5);
    Report(state, "fresh_ms", 1000 * MedianSeconds(project, "assay verify $OUTSIDE/body --head main", 5), 1000);
    Report(state, "stale_ms", 1000 * MedianSeconds(project, "assay verify $OUTSIDE/body --base main || test $? = 3", 5),
           1000);
  }
}

void RefuseABombAndAHugeBody(benchmark::State& state) {
  const Project project;
  project.Gate(Plain("echo ok"));
  project.Commit();
  project.Write(project.outside() / "bomb", WriteBlock("", std::string(500 * kMiB, '\n')));
  project.Must("head -c 100000000 /dev/zero | tr '\\0' '>' >$OUTSIDE/huge");
  for ([[maybe_unused]] auto _ : state) {
    Report(state, "bomb_ms", 1000 * MedianSeconds(project, "assay verify $OUTSIDE/bomb || test $? = 2", 5), 1000);
    Report(state, "huge_ms", 1000 * MedianSeconds(project, "assay verify - <$OUTSIDE/huge || test $? = 2", 5), 1000);
  }
}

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

BENCHMARK(TrivialGateInAThousandFiles)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(GateThatPrintsTwoGigabytes)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(VerifyFiftyGatesOnAHundredThousandFiles)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(RefuseABombAndAHugeBody)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(CostOfAMutant)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace assay::test
