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

struct Outcome {
  std::string receipt;    // Its path.
  std::string objection;  // Why the guard ran; empty when the receipt stood for it.
  std::optional<Comparison> comparison;
};

// The conditions of a pass: its cards, their driver, and which devices hold experts.
Key ConditionsOf(const spread::CardPass& pass);

// Skipped when a receipt matches the model's and the executable's hashes, the `conditions` and the budget. Only a pass
// writes one; a breach is Fault::kGuardFailed. The pass's cache is written over.
Outcome Guard(const gguf::ModelFile& file, const arch::Model& model, Pass& pass, Key conditions, const Budget& budget,
              const Settings& settings);

}  // namespace engine::guard
