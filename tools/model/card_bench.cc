// The engine's targets on a card. The model is Qwen3-30B-A3B's geometry at full size with seeded weights, written to
// the temporary folder, which needs 18 GiB on the drive under test.
#include <benchmark/benchmark.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "engine/guard/guard.h"
#include "fixtures/opened.h"
#include "fixtures/placements.h"
#include "fixtures/program.h"
#include "records/engine_kinds.h"
#include "records/probe_kinds.h"

namespace model {
namespace {

using engine::spread::CardPass;
using Clock = std::chrono::steady_clock;
using Words = std::vector<std::string>;

constexpr std::size_t kContext = 256, kBatch = 512, kSteps = 32;

const fixtures::Opened& Full() {
  static const fixtures::Opened kFull = [] {
    fixtures::ModelSpec spec = fixtures::FindModel("qwen3-30b-a3b");
    spec.seed = 1;
    return fixtures::Opened(BuildModel(spec), engine::AvailableThreads());
  }();
  return kFull;
}

double Seconds(const std::function<void()>& body) {
  const Clock::time_point start = Clock::now();
  body();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// The last such record that a program of ours prints.
template <class R>
R RecordOf(const char* program, Words arguments) {
  arguments.insert(arguments.begin(), {std::filesystem::path(ASSAY_MODEL).replace_filename(program)});
  arguments.emplace_back("--json");
  const fixtures::Finished run = fixtures::RunProgram(arguments);
  std::optional<R> record;
  std::istringstream lines(run.out);
  for (std::string line; std::getline(lines, line);) {
    if (records::KindOfLine(line) == R::kKind.name) record = records::Read<R>(line);
  }
  if (run.exit_code != 0 || !record)
    throw std::runtime_error(fmt::format("{} exited {}: {}{}", program, run.exit_code, run.out, run.err));
  return *record;
}

// The median of the last steps of the context.
double StepSeconds(CardPass& pass) {
  const std::vector<std::int32_t> tokens = Full().Tokens(kContext);
  engine::Session session(Full().model, pass);
  session.Next(std::span(tokens).first(kContext - kSteps));
  std::vector<double> seconds;
  for (const std::int32_t& token : std::span(tokens).last(kSteps))
    seconds.push_back(Seconds([&] { session.Next({&token, 1}); }));
  std::ranges::sort(seconds);
  return seconds[kSteps / 2];
}

// Each of these returns how it missed its target, if it did.

std::string LegBesideRead(benchmark::State& state, const char* geometry, int percent) {
  const auto leg = RecordOf<records::LegRate>("assay-probe-leg", {"--arm", geometry});
  state.counters = {{"gb_per_s", leg.gb_per_s}, {"read_share", leg.read_share}};
  return 100 * leg.read_share >= percent ? "" : fmt::format("under {}% of a plain read", percent);
}

std::string FourTiers(benchmark::State& state) {
  const engine::spread::Cards cards = engine::spread::OpenCards(2);
  const auto request = fixtures::RequestFor(Full().inventory, {"", 0.4, {0.3}, 0.2}, kContext, kBatch);
  const std::uint64_t free = cards[0]->FreeBytes();
  std::optional<CardPass> pass;
  state.counters["load_s"] = Seconds([&] { pass.emplace(Full().model, Full().inventory, request, cards); });
  const engine::plan::Plan plan = pass->plan();
  const std::uint64_t planned = plan[0].Used() + (cards[0]->Info().uuid == cards[1]->Info().uuid ? plan[1].Used() : 0);
  if (free - cards[0]->FreeBytes() != planned)
    return fmt::format("the driver counts {} bytes for a plan of {}", free - cards[0]->FreeBytes(), planned);
  state.counters["step_ms"] = 1e3 * StepSeconds(*pass);
  const std::vector<std::uint64_t> allocated = {cards[0]->AllocatedBytes(), cards[1]->AllocatedBytes(),
                                                pass->mixture().host_bytes()};
  for (std::size_t i = 0; i < plan.size(); ++i) {
    state.counters[plan[i].name + " MiB"] = static_cast<double>(plan[i].Used()) / engine::kMiB;
    if (i < allocated.size() && allocated[i] != plan[i].Used()) return plan[i].name + " did not allocate its plan";
    if (pass->mixture().rows()[i] == 0) return plan[i].name + " computed nothing";
  }

  const fixtures::Scratch receipts;
  const engine::Budget& budget = engine::guard::BudgetOn(*cards[0], Full().model);
  engine::guard::Outcome outcome;
  const auto guard = [&] {
    outcome = engine::guard::Guard(Full().file, {receipts.Path("")})
                  .Run(Full().model, *pass, engine::guard::Conditions::Of(*pass), budget);
  };
  state.counters["guard_first_s"] = Seconds(guard);
  state.counters["guard_cosine"] = outcome.comparison.value().min_cosine;
  state.counters["guard_kl"] = outcome.comparison.value().max_kl;
  state.counters["guard_rerouted"] =
      static_cast<double>(outcome.comparison->rerouted) / static_cast<double>(outcome.comparison->slots);
  std::filesystem::remove(outcome.receipt);
  const double hashed = state.counters["guard_hashed_s"] = Seconds(guard),
               skipped = state.counters["guard_skipped_s"] = Seconds(guard);
  pass.reset();
  if (const std::uint64_t now = cards[0]->FreeBytes(); now < free)
    return fmt::format("the driver did not get {} bytes back", free - now);
  return !outcome.comparison && hashed >= 20 * skipped ? "" : "a receipt is not 20 times faster than the guard";
}

std::string PredictedStep(benchmark::State& state, const fixtures::Shares& shares) {
  static const records::StepRates kRates = [] {
    const std::string path = Full().file.path();
    sync();  // The probe would take the writing of the model for a disturbance.
    return RecordOf<records::StepRates>("assay-probe-step", {"--file", path, "--context", std::to_string(kContext)});
  }();
  const auto request = fixtures::RequestFor(Full().inventory, shares, kContext, kBatch);
  const auto predicted = RecordOf<records::StepPrediction>(
      "assay-model", {"plan", Full().file.path(), "--card", std::to_string(request.stage_bytes), "--host",
                      std::to_string(request.host_bytes), "--reserve", "0", "--context", std::to_string(kContext),
                      "--probes", Full().scratch.Write("rates", records::Write(kRates))});
  CardPass pass(Full().model, Full().inventory, request, engine::spread::OpenCards(1));
  const double measured = StepSeconds(pass), ratio = static_cast<double>(predicted.step_ns) / 1e9 / measured;
  state.counters = {{"measured_ms", 1e3 * measured}, {"predicted_ms", 1e3 * measured * ratio}, {"ratio", ratio}};
  state.SetLabel(records::Write(kRates));
  return std::abs(ratio - 1) <= 0.15 ? "" : "the prediction is off by more than 15%";
}

void Target(benchmark::State& state, const std::function<std::string(benchmark::State&)>& measure) {
  for ([[maybe_unused]] auto iteration : state) {
    std::string miss;
    try {
      miss = measure(state);
    } catch (const std::exception& error) {
      miss = error.what();
    }
    if (miss.empty()) continue;
    for (const auto& [name, counter] : state.counters) miss += fmt::format("; {} {:.5g}", name, counter.value);
    return state.SkipWithError(miss.c_str());
  }
}

auto Under(const fixtures::Shares& shares) {
  return [shares](benchmark::State& state) { return PredictedStep(state, shares); };
}

auto Leg(const char* geometry, int percent) {
  return [=](benchmark::State& state) { return LegBesideRead(state, geometry, percent); };
}

BENCHMARK_CAPTURE(Target, LegOfDeepSeek, Leg("deepseek-v3", 85))->Iterations(1);
BENCHMARK_CAPTURE(Target, LegOfGptOss, Leg("gpt-oss-120b", 60))->Iterations(1);
BENCHMARK_CAPTURE(Target, LegOfQwen3, Leg("qwen3-30b-a3b", 50))->Iterations(1);
BENCHMARK_CAPTURE(Target, StepOnCard, Under({"", 1}))->Iterations(1);
BENCHMARK_CAPTURE(Target, StepHalfOnHost, Under({"", 0.5, {}, 1}))->Iterations(1);
BENCHMARK_CAPTURE(Target, StepQuarterOnNvme, Under({"", 0.75}))->Iterations(1);
BENCHMARK_CAPTURE(Target, FourTiers, FourTiers)->Iterations(1);

}  // namespace
}  // namespace model
