// One token through the `cpu` back end at Qwen3-30B-A3B's sizes, on one thread, in bytes of weights a second.
#include <benchmark/benchmark.h>

#include <numeric>

#include "engine/parity/compare.h"
#include "engine/run/backend.h"
#include "fixtures/weights.h"

namespace engine {
namespace {

constexpr std::size_t kHidden = 2048;
constexpr std::size_t kWidth = 768;
constexpr std::size_t kExperts = 64;
constexpr std::size_t kUsed = 8;

void ExpertLeg(benchmark::State& state, Type type, Kernels kernels) {
  std::mt19937_64 random(1);
  const auto weights = [&] { return fixtures::RandomWeights(type, kHidden * kWidth * kExperts, -5, random); };
  const std::string data[] = {weights(), weights(), weights()};
  const arch::FeedForward experts{{type, data[0].data(), kHidden, kWidth, RowBytes(type, kHidden)},
                                  {type, data[1].data(), kHidden, kWidth, RowBytes(type, kHidden)},
                                  {type, data[2].data(), kWidth, kHidden, RowBytes(type, kWidth)}};
  const Floats x = fixtures::RandomFloats(kHidden, -1, random);
  const auto backend = CpuBackend(1, kernels);
  std::vector<std::int32_t> chosen(kUsed);
  Array<float> rows{{kUsed, kHidden}};
  for ([[maybe_unused]] auto iteration : state) {
    std::iota(chosen.begin(), chosen.end(), (chosen.front() + kUsed) % kExperts);
    rows.values = backend->ExpertLeg(experts, x, chosen);
  }
  state.SetBytesProcessed(static_cast<std::int64_t>(state.iterations() * 3 * data[0].size() / kExperts * kUsed));
  state.SetLabel(kernels == Kernels::kAvx2 ? "AVX2" : "portable");
  const Comparison check =
      CompareLogits(rows, {rows.shape, ReferenceBackend()->ExpertLeg(experts, x, chosen)}, FindBudget("int8"));
  if (!check.breach.empty()) state.SkipWithError(check.breach.c_str());
}

void DenseRows(benchmark::State& state, Type type) {
  constexpr std::size_t kRows = 1 << 16;
  std::mt19937_64 random(1);
  const std::string data = fixtures::RandomWeights(type, kHidden * kRows, -5, random);
  const arch::Matrix weights{type, data.data(), kHidden, kRows, RowBytes(type, kHidden)};
  const Floats x = fixtures::RandomFloats(kHidden, -1, random);
  const auto backend = CpuBackend(1);
  Array<float> products{{kRows}};
  for ([[maybe_unused]] auto iteration : state) products.values = backend->Multiply(weights, x);
  state.SetBytesProcessed(static_cast<std::int64_t>(state.iterations() * data.size()));
  const Comparison check =
      CompareLogits(products, {{kRows}, ReferenceBackend()->Multiply(weights, x)}, FindBudget("float"));
  if (!check.breach.empty()) state.SkipWithError(check.breach.c_str());
}

BENCHMARK_CAPTURE(DenseRows, Q4_K, Type::kQ4_K)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(DenseRows, Q6_K, Type::kQ6_K)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(DenseRows, Q8_0, Type::kQ8_0)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(ExpertLeg, Q4_K, Type::kQ4_K, BestKernels())->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(ExpertLeg, Q6_K, Type::kQ6_K, BestKernels())->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(ExpertLeg, Q8_0, Type::kQ8_0, BestKernels())->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(ExpertLeg, MXFP4, Type::kMXFP4, BestKernels())->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(ExpertLeg, Q4_K_portable, Type::kQ4_K, Kernels::kPortable)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace engine
