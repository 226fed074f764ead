// What observing adds to a test suite.
#include "tools/assay/benchmarks/targets.h"

namespace assay::test {
namespace {

// Each test computes for some tens of milliseconds, and takes its data through a file in a folder of its own.
constexpr const char* kTests = R"(import gzip, json, random
import pytest

@pytest.mark.parametrize("seed", range(10))
def test_records_survive_a_file(seed, tmp_path):
    dice = random.Random(seed)
    records = [{"id": i, "score": dice.random()} for i in range(10000)]
    records.sort(key=lambda record: record["score"])
    file = tmp_path / "records.json.gz"
    file.write_bytes(gzip.compress(json.dumps(records).encode()))
    assert json.loads(gzip.decompress(file.read_bytes())) == records
)";

void ObservedPytestSuite(benchmark::State& state) {
  const Project project;
  for (int i = 0; i < 20; ++i) {
    project.Write(fmt::format("tests/test_{}.py", i), kTests);
  }
  const std::string keys = "runner = 'pytest'\ncommand = 'pytest tests'\n";
  project.Write("assay.toml", fmt::format("[gate.observed]\n{0}[gate.unobserved]\nobserve = false\n{0}", keys));
  project.Commit();
  project.Must("assay run observed");
  const Rivals rivals{.baseline = "assay run unobserved", .measured = "assay run observed"};
  for ([[maybe_unused]] auto _ : state) {
    Report(state, "added_percent", 100 * (MedianRatio(state, project, rivals, 5) - 1), 5);
  }
}

BENCHMARK(ObservedPytestSuite)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace assay::test
