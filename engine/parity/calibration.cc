#include "engine/parity/calibration.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/error.h"

namespace engine {
namespace {

constexpr std::size_t kTokens = 64;
// No run can be relied on to be closer than a float's rounding.
constexpr double kLeastError = std::numeric_limits<float>::epsilon();

// The nearest number with at most 12 digits, which is what a person would have typed.
double Tidy(double value) { return std::stod(fmt::format("{:.12g}", value)); }

double WithMargin(double error) {
  const double allowed = Calibration::kMargin * std::max(error, kLeastError);
  const double unit = std::pow(10, std::floor(std::log10(allowed)));
  return Tidy(std::ceil(Tidy(allowed / unit)) * unit);
}

struct Worst {
  double difference = 0;
  double cosine = 1;
  double kl = 0;
  double rerouted = 0;
  double one_slot = 0;  // As a share of a run's slots; 0 for a dense model.
};

Worst WorstOf(const std::vector<Comparison>& comparisons) {
  Worst worst;
  for (const Comparison& run : comparisons) {
    if (!run.breach.empty()) Refuse(Fault::kGuardFailed, "a run is outside the budget for any engine: {}", run.breach);
    worst.difference = std::max(worst.difference, run.max_difference);
    worst.cosine = std::min(worst.cosine, run.min_cosine);
    worst.kl = std::max(worst.kl, run.max_kl);
    if (run.slots == 0) continue;
    const double one_slot = 1 / static_cast<double>(run.slots);
    worst.one_slot = std::max(worst.one_slot, one_slot);
    worst.rerouted = std::max(worst.rerouted, static_cast<double>(run.rerouted) * one_slot);
  }
  return worst;
}

}  // namespace

void Calibration::Measure(const arch::Model& model, Pass& pass, std::uint64_t seed) {
  constexpr std::uint64_t kStride = 7919;  // A prime, to reach all over the vocabulary.
  std::vector<std::int32_t> tokens(std::min({kTokens, model.context, pass.context()}));
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    tokens[i] = static_cast<std::int32_t>((i * kStride + seed) % model.embedding.rows);
  }
  const Outputs reference = Session(model, *ReferenceBackend()).Run(tokens);
  Add(CompareRuns(Session(model, pass), tokens, reference, general_));
}

void Calibration::Add(const Comparison& comparison) { comparisons_.push_back(comparison); }

Budget Calibration::Row(const std::string& name, const std::string& runs) const {
  if (comparisons_.empty()) Refuse(Fault::kMissing, "nothing was measured for {}", name);
  const Worst worst = Within(name, [&] { return WorstOf(comparisons_); });
  Budget row = general_;
  row.name = name;
  if (std::isfinite(row.max_difference))
    row.max_difference = std::min(row.max_difference, WithMargin(worst.difference));
  if (std::isfinite(row.min_cosine)) row.min_cosine = std::max(row.min_cosine, Tidy(1 - WithMargin(1 - worst.cosine)));
  if (std::isfinite(row.max_kl)) row.max_kl = std::min(row.max_kl, WithMargin(worst.kl));
  row.measurement =
      fmt::format("{}: difference {:.2g}, cosine {:.7f}, KL {:.2g}", runs, worst.difference, worst.cosine, worst.kl);
  if (worst.one_slot == 0) return row;
  // Runs in which no slot was rerouted do not show that none can be.
  row.max_rerouted = std::min(row.max_rerouted, WithMargin(std::max(worst.rerouted, worst.one_slot)));
  row.measurement += fmt::format(", {:.2g}% rerouted", 100 * worst.rerouted);
  return row;
}

}  // namespace engine
