// How the time to tokenize grows with the text, on the real vocabularies under ASSAY_DATA.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <random>

#include "engine/tokenizer/tokenizer.h"

namespace engine {
namespace {

constexpr const char* kFiles[] = {"ggml-vocab-gpt-2.gguf", "ggml-vocab-falcon.gguf", "ggml-vocab-phi-3.gguf",
                                  "metaspace-standin.gguf"};

// Ten times the text takes 10 times as long when time is linear, 12 with a logarithm, and 100 when it is quadratic.
// Leaving the processor's caches costs some more.
constexpr double kMaxGrowth = 30;

// Pieces of the vocabulary at random, the early and common ones more often.
std::string Prose(const Tokenizer& tokenizer, std::size_t bytes) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> exponent(std::log(300), std::log(29000));
  std::string text;
  while (text.size() < bytes) text += tokenizer.Decode(static_cast<TokenId>(std::exp(exponent(random))));
  return DecodeLeniently(text).substr(0, bytes);
}

// The least processor time of two runs. The first is checked, outside the clock, to decode back to its text.
double Seconds(benchmark::State& state, const Tokenizer& tokenizer, std::string_view text) {
  double best = INFINITY;
  for (int run = 0; run < 2; ++run) {
    const std::clock_t start = std::clock();
    const std::vector<TokenId> ids = tokenizer.Encode(text, {false, false});
    best = std::min(best, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    std::string decoded;
    for (std::size_t i = 0; run == 0 && i < ids.size(); ++i) decoded += tokenizer.Decode(ids[i]);
    // The cut at the end may have split a character.
    if (run == 0 && decoded.substr(0, text.size() + 1).find(text.substr(0, text.size() - 4)) == std::string::npos) {
      state.SkipWithError("the ids do not decode to the text");
    }
  }
  return best;
}

// `repeated` is the one character of a 1 MB run, or 0 for 10 MB of prose.
void Tokenize(benchmark::State& state, char repeated) {
  const char* folder = std::getenv("ASSAY_DATA");
  if (folder == nullptr) return state.SkipWithError("not measured: ASSAY_DATA names no folder of test data");
  state.SetLabel(kFiles[state.range()]);
  const Tokenizer tokenizer(ReadVocabulary(fmt::format("{}/vocab/{}", folder, kFiles[state.range()])));
  const std::string text = repeated == 0 ? Prose(tokenizer, 10'000'000) : std::string(1'000'000, repeated);
  double growth = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const double whole = Seconds(state, tokenizer, text);
    growth = whole / Seconds(state, tokenizer, std::string_view(text).substr(0, text.size() / 10));
    state.SetIterationTime(whole);
  }
  state.counters["growth"] = growth;
  if (!(growth < kMaxGrowth))
    state.SkipWithError(fmt::format("ten times the text took {:.1f} times as long", growth).c_str());
}

void OnEachFile(benchmark::internal::Benchmark* benchmark) {
  benchmark->DenseRange(0, std::size(kFiles) - 1)->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(Tokenize, prose_10MB, 0)->Apply(OnEachFile);
BENCHMARK_CAPTURE(Tokenize, letter_1MB, 'a')->Apply(OnEachFile);
BENCHMARK_CAPTURE(Tokenize, space_1MB, ' ')->Apply(OnEachFile);
BENCHMARK_CAPTURE(Tokenize, newline_1MB, '\n')->Apply(OnEachFile);
BENCHMARK_CAPTURE(Tokenize, digit_1MB, '0')->Apply(OnEachFile);

}  // namespace
}  // namespace engine
