// Before a card is trusted with a model, it and the processor run the same short prompt.
#pragma once

#include <optional>

#include "engine/guard/receipt.h"
#include "engine/spread/card_pass.h"

namespace engine::guard {

struct Settings {
  std::string folder;  // Of receipts and cached hashes. It is made if need be.
  std::size_t threads = AvailableThreads();
  std::string executable = "/proc/self/exe";
};

// What a model was loaded onto.
struct Conditions {
  std::string cards;
  std::string driver;  // Empty when its version cannot be told; then no receipt stands.
  plan::Plan plan;

  static Conditions Of(const spread::CardPass& pass);
};

struct Outcome {
  std::string receipt;    // Its path.
  std::string objection;  // Why the guard ran; empty when the receipt stood for it.
  std::optional<Comparison> comparison;
};

// guard-float or guard-int8.
const char* UseOf(const arch::Model& model);

// The one that was measured on such a card, or else the one for any card.
const Budget& BudgetOn(const cuda::Card& card, const arch::Model& model, const Budgets& budgets = BuiltInBudgets());

class Guard {
 public:
  // Hashes the model's files and the executable. Make it before loading, so that they are the ones that were loaded.
  Guard(const gguf::ModelFile& file, Settings settings);

  // Skipped when a receipt matches those hashes, the conditions and the budget. Only a pass writes one; a breach is
  // Fault::kGuardFailed. The pass's cache is written over.
  Outcome Run(const arch::Model& model, Pass& pass, const Conditions& conditions, const Budget& budget) const;

 private:
  Settings settings_;
  Key hashes_;
};

}  // namespace engine::guard
