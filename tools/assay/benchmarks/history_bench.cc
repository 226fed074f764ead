// The memory that reading ten years of nightly runs takes.
#include "records/nightly_kinds.h"
#include "tools/assay/base/hash.h"
#include "tools/assay/benchmarks/targets.h"

namespace assay::test {
namespace {

constexpr int kRuns = 3650;
constexpr int kGates = 200;

// Every run has other digests, and a tenth of the results are failures.
std::string RunOf(int days_ago) {
  const std::int64_t finished_us = NowMicroseconds() - days_ago * std::int64_t{86'400'000'000};
  std::string text = records::Write(records::MergedRun{.lane = "all", .finished_us = finished_us}) + "\n";
  for (int gate = 0; gate < kGates; ++gate) {
    const bool failed = (days_ago + gate) % 10 == 0;
    const std::string hash = Sha256(fmt::format("{} {}", days_ago, gate));
    const records::GateResult result{.gate = fmt::format("g{}", gate),
                                     .verdict = failed ? Verdict::kFail : Verdict::kPass,
                                     .reason = failed ? "the output differs at " + hash : "",
                                     .exit_code = failed ? 1 : 0,
                                     .seconds = 1,
                                     .finished_us = finished_us,
                                     .digest = hash,
                                     .definition = hash,
                                     .tree = hash,
                                     .card = "NVIDIA H100",
                                     .compute = "9.0"};
    text += records::Write(result) + "\n";
  }
  return text;
}

void TenYearsOfTwoHundredGates(benchmark::State& state) {
  const Project project;
  std::string config;
  Strings names;
  for (int gate = 0; gate < kGates; ++gate) {
    config += fmt::format("[gate.g{}]\n{}", gate, Plain("echo ok"));
    names.push_back(fmt::format("'g{}'", gate));
  }
  project.Write("assay.toml", fmt::format("{}[lane.all]\nmax_age = '36h'\ngates = [{}]\n", config, Join(names)));
  for (int run = 0; run < kRuns; ++run) {
    project.Write(project.outside() / fmt::format("past/{}.jsonl", run), RunOf(run));
  }
  for ([[maybe_unused]] auto _ : state) {
    Report(state, "history_MiB", PeakMiB(project, "assay history $OUTSIDE/past"), 200);
    Report(state, "times_MiB", PeakMiB(project, "assay run --shard 1/200 --times $OUTSIDE/past"), 200);
  }
}

BENCHMARK(TenYearsOfTwoHundredGates)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace assay::test
