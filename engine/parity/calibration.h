// Measures a device's own budget: how far its logits stray from the reference back end's over many runs, and a margin.
// It sees only a Pass, so that a card and the processor are calibrated by the same code.
#pragma once

#include "engine/parity/compare.h"

namespace engine {

class Calibration {
 public:
  // A limit is this many times the worst error that was seen, rounded up to one digit.
  static constexpr double kMargin = 5;

  // `general` holds for any correct implementation.
  explicit Calibration(Budget general) : general_(std::move(general)) {}

  // Runs tokens that depend on `seed`, with the reference's routing.
  void Measure(const arch::Model& model, Pass& pass, std::uint64_t seed);

  // Counts a comparison that was made under the general budget.
  void Add(const Comparison& comparison);

  // It has the limits that the general budget has, and none is looser. Refuses when a run broke that budget, since such
  // a device is wrong and not merely imprecise, or when there was no run. `runs` says what they were.
  Budget Row(const std::string& name, const std::string& runs) const;

 private:
  Budget general_;
  std::vector<Comparison> comparisons_;
};

}  // namespace engine
