// The cosine of two rows of logits, taken so that large values cannot hide noise in the others.
//
// A plain cosine is ruled by the largest values. One huge logit, a soft mask such as -100, or an offset that the whole
// row shares brings it close to 1 whatever the rest holds. So a row like that is also cut into groups of values of like
// size, by the reference alone, and each group gets a cosine of its own. Any other row has just its plain cosine.
#pragma once

#include <span>

namespace engine {

// One token's logit on each side.
struct LogitPair {
  float ours;
  float reference;
};

// The lowest of those cosines. The values are finite, and neither side is all zero.
double LowestCosine(std::span<const LogitPair> row);

}  // namespace engine
