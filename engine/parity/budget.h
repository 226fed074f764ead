// How far two runs of one model may differ. Budgets are data, each with the measurement that it came from.
#pragma once

#include <string_view>

namespace engine {

struct Budget {
  // A precision alone, for any engine; or "precision/model architecture/card/host architecture", for this one.
  std::string_view name;
  // Limits at each position. One that does not apply is infinite.
  double max_difference;
  double min_cosine;
  double max_kl;
  double max_rerouted;  // The share of slots whose expert the router may choose otherwise.
  std::string_view measurement;
};

// Refuses an unknown name, and lists the known ones.
const Budget& FindBudget(std::string_view name);

// The budget measured for this engine's `cpu` back end on this host's architecture, or else the one for any int8 run.
const Budget& CpuBudget(std::string_view model_architecture);

// The one measured on a card of that name, for a `use` of float, int8, guard-float or guard-int8. Fault::kUnavailable
// when there is none.
const Budget& CardBudget(std::string_view use, std::string_view model_architecture, std::string_view card);

}  // namespace engine
