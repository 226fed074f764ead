// Logits and routings against a reference's.
#pragma once

#include <cmath>
#include <string>

#include "engine/parity/budget.h"
#include "engine/run/session.h"

namespace engine {

// A logit this low is a mask. The usual masks are -inf, a type's lowest value, -1e9 and -1e4; the last may have been
// added to a logit or rounded to bfloat16, so the line is drawn well clear of it.
inline constexpr float kMaskedLogit = -5000;

struct Comparison {
  std::uint64_t positions = 0;
  // The worst of each over the positions that could be measured; NaN when there was none.
  double max_difference = NAN;
  double min_cosine = NAN;
  double max_kl = NAN;
  std::uint64_t broken = 0;        // Positions outside the budget.
  std::int64_t first_broken = -1;  // Counted from 0.
  std::uint64_t slots = 0;
  std::uint64_t rerouted = 0;
  std::string breach;        // Why it does not pass; empty when it does.
  std::uint64_t masked = 0;  // Logits that both sides mask, and that were left out.
};

// Rows are positions; leading dimensions of 1 are ignored. Both sides must mask the same tokens, and only the others
// are measured. KL is that of `ours` from `reference`, after softmax. A row that is all zero or all masked, or that
// holds NaN or +inf, on either side, never passes, nor do zero positions. Refuses mismatched shapes.
Comparison CompareLogits(const Array<float>& ours, const Array<float>& reference, const Budget& budget);

// Adds to `comparison` the slots of `reference` whose expert `ours` did not choose for that token and layer.
void CompareRouting(const Array<std::int32_t>& ours, const Array<std::int32_t>& reference, const Budget& budget,
                    Comparison& comparison);

// The logits, and apart from them the routers' own choices, if the reference has any.
Comparison CompareOutputs(const Outputs& ours, const Outputs& reference, const Budget& budget);

// The same after running `tokens` with the reference's routing.
Comparison CompareRuns(Session session, std::span<const std::int32_t> tokens, const Outputs& reference,
                       const Budget& budget);

}  // namespace engine
