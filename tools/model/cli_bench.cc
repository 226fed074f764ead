// Whole runs of `assay-model inspect` and `plan` on sparse files, against their targets. This process stays small,
// since a child's peak memory is never reported as less than its parent's.
#include <benchmark/benchmark.h>

#include <algorithm>

#include "engine/bytes.h"
#include "fixtures/models.h"
#include "fixtures/program.h"
#include "fixtures/scratch.h"

namespace model {
namespace {

using engine::gguf::Value;

constexpr int kRuns = 21;

// With a vocabulary and merges of real size, which are most of a real header's bytes.
void WriteSparse(const fixtures::ModelSpec& spec, const std::string& path) {
  engine::gguf::Draft draft = BuildModel(spec);
  for (const char* key : {"tokenizer.ggml.tokens", "tokenizer.ggml.merges"}) {
    Value list = Value::Array(engine::gguf::ValueType::kString, {});
    list.encoded.resize(sizeof(engine::gguf::ValueType));
    engine::Append(list.encoded, spec.vocabulary);
    for (std::uint64_t i = 0; i < spec.vocabulary; ++i) list.encoded += Value::Text(fmt::format("piece {}", i)).encoded;
    draft.Set(key, std::move(list));
  }
  draft.Write(path);
}

void Measure(benchmark::State& state, const std::vector<std::string>& command, double target_seconds) {
  std::vector<double> seconds;
  std::uint64_t peak_bytes = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const fixtures::Finished run = fixtures::RunProgram(command);
    if (run.exit_code != 0 || run.out.empty()) return state.SkipWithError(("the command failed: " + run.err).c_str());
    state.SetIterationTime(run.seconds);
    seconds.push_back(run.seconds);
    peak_bytes = std::max(peak_bytes, run.peak_bytes);
  }
  std::ranges::sort(seconds);
  const double median = seconds[seconds.size() / 2];
  state.counters["median_ms"] = 1000 * median;
  state.counters["peak_MiB"] = static_cast<double>(peak_bytes) / engine::kMiB;
  if (median >= target_seconds || peak_bytes >= 64 * engine::kMiB) {
    state.SkipWithError(
        fmt::format("missed {} s and 64 MiB: {} s, {} bytes", target_seconds, median, peak_bytes).c_str());
  }
}

void InspectSparse400GiB(benchmark::State& state) {
  const fixtures::Scratch scratch;
  fixtures::ModelSpec spec = fixtures::FindModel("deepseek-v3");
  spec.layers = 65;
  WriteSparse(spec, scratch.Path("model.gguf"));
  const std::uint64_t bytes = engine::InputFile(scratch.Path("model.gguf")).size();
  state.counters["file_GiB"] = static_cast<double>(bytes) / engine::kGiB;
  if (bytes < 400 * engine::kGiB) return state.SkipWithError("the file is under 400 GiB");
  Measure(state, {ASSAY_MODEL, "inspect", scratch.Path("model.gguf")}, 0.1);
}
BENCHMARK(InspectSparse400GiB)->Iterations(kRuns)->UseManualTime()->Unit(benchmark::kMillisecond);

void Plan(benchmark::State& state) {
  const fixtures::Scratch scratch;
  const fixtures::ModelSpec spec = fixtures::RealGeometries().at(state.range());
  state.SetLabel(spec.name);
  WriteSparse(spec, scratch.Path("model.gguf"));
  Measure(state,
          {ASSAY_MODEL, "plan", scratch.Path("model.gguf"), "--card", "24GiB", "--tier", "12GiB", "--host", "64GiB"},
          0.2);
}
BENCHMARK(Plan)->DenseRange(0, 2)->Iterations(kRuns)->UseManualTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace model
