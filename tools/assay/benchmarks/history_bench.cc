// The memory that reading ten years of nightly runs takes, and the runs of a gate with a million tests.
#include "records/nightly_kinds.h"
#include "tools/assay/base/hash.h"
#include "tools/assay/benchmarks/targets.h"
#include "tools/assay/store/test_records.h"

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

// The shard's last line is its end, so the tests go before that.
void AddMillionTests(const fs::path& shard, records::TestOutcome of_the_first) {
  std::vector<records::TestResult> tests(1'000'000, {.outcome = records::TestOutcome::kPassed});
  for (std::size_t i = 0; i < tests.size(); ++i) {
    tests[i].test = fmt::format("test.test_ops.TestCommonCUDA.test_noncontiguous_samples_op{}_cuda_float32", i);
  }
  tests.front().outcome = of_the_first;
  const std::string text = ReadFile(shard);
  const std::size_t last_line = text.rfind('\n', text.size() - 2) + 1;
  WriteAtomic(shard, text.substr(0, last_line));
  TestRecords("g", tests).ForEachPiece([&](const std::string& piece) { Append(shard, piece + "\n"); });
  Append(shard, text.substr(last_line));
}

void AFlakyTestAmongAMillion(benchmark::State& state) {
  const Project project;
  project.Gate(Plain("echo $SAYS") + "[lane.all]\nmax_age = '36h'\ngates = ['g']");
  project.Commit();
  project.Run("for s in FAIL ok; do SAYS=$s assay run --shard 1/1 --out $OUTSIDE/past/$s.jsonl; done; rm -r .assay");
  AddMillionTests(project.outside() / "past/FAIL.jsonl", records::TestOutcome::kFailed);
  AddMillionTests(project.outside() / "past/ok.jsonl", records::TestOutcome::kPassed);
  project.Must("! assay merge $OUTSIDE/past/FAIL.jsonl; assay merge $OUTSIDE/past/ok.jsonl");
  for ([[maybe_unused]] auto _ : state) {
    state.counters["history_s"] = MedianSeconds(project, "assay history >$OUTSIDE/o; grep 'flaky: test' $OUTSIDE/o", 1);
    Report(state, "history_MiB", PeakMiB(project, "assay history"), 100);
    Report(state, "history_of_files_MiB", PeakMiB(project, "assay history $OUTSIDE/past"), 100);
    Report(state, "evidence_MiB", PeakMiB(project, "assay evidence"), 30);
  }
}

BENCHMARK(AFlakyTestAmongAMillion)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(TenYearsOfTwoHundredGates)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace assay::test
