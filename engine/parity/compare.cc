#include "engine/parity/compare.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "engine/gguf/header.h"
#include "engine/parity/cosine.h"

namespace engine {
namespace {

using gguf::Shape;
using gguf::ShapeText;
using Row = std::span<const float>;

Shape AsRows(Shape shape) {
  while (shape.size() > 2 && shape.front() == 1) shape.erase(shape.begin());
  if (shape.size() == 1) shape.insert(shape.begin(), 1);
  if (shape.size() != 2) Refuse(Fault::kWrongShape, "the shape {} is not [positions, vocabulary]", ShapeText(shape));
  return shape;
}

bool IsMasked(float logit) { return logit <= kMaskedLogit; }

// Why a row cannot be compared; empty when it can.
std::string Defect(Row row, const char* whose) {
  const auto odd = std::ranges::find_if(row, [](float value) { return !std::isfinite(value) && !IsMasked(value); });
  if (odd != row.end()) {
    return fmt::format("{} holds {} at token {}", whose, std::isnan(*odd) ? "NaN" : "an infinity", odd - row.begin());
  }
  if (std::ranges::all_of(row, IsMasked)) return fmt::format("{} masks every token", whose);
  const bool blank = std::ranges::all_of(row, [](float value) { return value == 0 || IsMasked(value); });
  return blank ? fmt::format("{} is all zero", whose) : "";
}

// The first token that only one side masks; empty when there is none.
std::string MaskMismatch(Row ours, Row reference) {
  const auto [our, its] = std::ranges::mismatch(ours, reference, {}, IsMasked, IsMasked);
  if (our == ours.end()) return "";
  return fmt::format("only {} masks token {}: the run has {:g}, and the reference {:g}",
                     IsMasked(*our) ? "the run" : "the reference", our - ours.begin(), *our, *its);
}

// The log of a softmax is (value - top) - log_total, in that order, so that large logits lose nothing.
struct LogSoftmax {
  explicit LogSoftmax(Row row) : top(std::ranges::max(row)) {
    for (const float value : row) log_total += IsMasked(value) ? 0 : std::exp(value - top);
    log_total = std::log(log_total);
  }
  double operator()(float value) const { return value - top - log_total; }
  double top;
  double log_total = 0;
};

// Measures one position into `worst`, and says how it breaks the budget, if it does.
std::string CompareRow(Row ours, Row reference, const Budget& budget, Comparison& worst) {
  for (const std::string& defect :
       {Defect(reference, "the reference"), Defect(ours, "the run"), MaskMismatch(ours, reference)}) {
    if (!defect.empty()) return defect;
  }
  const LogSoftmax log_ours(ours);
  const LogSoftmax log_reference(reference);
  std::vector<LogitPair> unmasked;
  double difference = 0;
  std::size_t token = 0;
  double kl = 0;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    if (IsMasked(reference[i])) continue;
    unmasked.push_back({ours[i], reference[i]});
    const double apart = std::abs(static_cast<double>(ours[i]) - reference[i]);
    if (apart > difference) std::tie(difference, token) = std::pair(apart, i);
    kl += std::exp(log_reference(reference[i])) * (log_reference(reference[i]) - log_ours(ours[i]));
  }
  const double cosine = LowestCosine(unmasked);
  worst.masked += ours.size() - unmasked.size();
  worst.max_difference = std::fmax(worst.max_difference, difference);
  worst.min_cosine = std::fmin(worst.min_cosine, cosine);
  worst.max_kl = std::fmax(worst.max_kl, kl);
  if (!(difference <= budget.max_difference)) {
    return fmt::format("the difference {:.3g} at token {} is over {:g}", difference, token, budget.max_difference);
  }
  if (!(cosine >= budget.min_cosine)) return fmt::format("the cosine {:.6f} is under {:g}", cosine, budget.min_cosine);
  if (!(kl <= budget.max_kl)) return fmt::format("KL {:.3g} is over {:g}", kl, budget.max_kl);
  return "";
}

}  // namespace

Comparison CompareLogits(const Array<float>& ours, const Array<float>& reference, const Budget& budget) {
  const Shape shape = AsRows(reference.shape);
  if (AsRows(ours.shape) != shape) {
    Refuse(Fault::kWrongShape, "the shapes differ: {} and {}", ShapeText(ours.shape), ShapeText(reference.shape));
  }
  Comparison comparison{shape[1] == 0 ? 0 : shape[0]};
  if (comparison.positions == 0) comparison.breach = "there are no positions to compare";
  for (std::uint64_t position = 0; position < comparison.positions; ++position) {
    const std::string breach =
        CompareRow(Row(ours.values).subspan(position * shape[1], shape[1]),
                   Row(reference.values).subspan(position * shape[1], shape[1]), budget, comparison);
    if (breach.empty() || comparison.broken++ > 0) continue;
    comparison.first_broken = static_cast<std::int64_t>(position);
    comparison.breach = fmt::format("position {}: {}", position, breach);
  }
  return comparison;
}

void CompareRouting(const Array<std::int32_t>& ours, const Array<std::int32_t>& reference, const Budget& budget,
                    Comparison& comparison) {
  if (ours.shape != reference.shape || ours.shape.size() != 3) {
    Refuse(Fault::kWrongShape, "the routings' shapes are {} and {}", ShapeText(ours.shape), ShapeText(reference.shape));
  }
  const std::uint64_t layers = ours.shape[1];
  const std::uint64_t used = ours.shape[2];
  std::uint64_t first = 0;
  comparison.slots = reference.values.size();
  for (std::uint64_t slot = 0; slot < comparison.slots; ++slot) {
    const bool chosen =
        std::ranges::count(std::span(ours.values).subspan(slot / used * used, used), reference.values[slot]) > 0;
    if (!chosen && comparison.rerouted++ == 0) first = slot / used;
  }
  const double allowed = budget.max_rerouted * static_cast<double>(comparison.slots);
  if (static_cast<double>(comparison.rerouted) <= allowed || !comparison.breach.empty()) return;
  comparison.breach = fmt::format("the router chose otherwise in {} of {} slots, first at position {} in layer {}",
                                  comparison.rerouted, comparison.slots, first / layers, first % layers);
}

Comparison CompareOutputs(const Outputs& ours, const Outputs& reference, const Budget& budget) {
  Comparison comparison = CompareLogits(ours.logits, reference.logits, budget);
  if (!reference.routing.values.empty()) CompareRouting(ours.routing, reference.routing, budget, comparison);
  return comparison;
}

Comparison CompareRuns(Session session, std::span<const std::int32_t> tokens, const Outputs& reference,
                       const Budget& budget) {
  const bool routed = !reference.routing.values.empty();
  return CompareOutputs(session.Run(tokens, routed ? &reference.routing : nullptr), reference, budget);
}

}  // namespace engine
