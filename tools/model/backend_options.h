// The options of every subcommand that runs a model.
#pragma once

#include "engine/parity/budget.h"
#include "engine/run/pass.h"
#include "tools/model/placement_options.h"

namespace model {

struct Running {
  std::unique_ptr<engine::Backend> backend;
  std::unique_ptr<engine::Pass> pass;
};

struct BackendOptions {
  std::string name;
  std::uint64_t threads = 0;
  PlacementOptions placement;
  std::string guard;
  std::string receipts;
  std::string budget_file;

  std::vector<Option> Options();
  Option BudgetFileOption();

  // The built-in ones, and those of --budgets.
  engine::Budgets ReadBudgets() const;

  // As a budget's name has it: the first card's name, or the back end's.
  std::string DeviceName() const;

  // On a card, this loads the model and runs the guard, and says so on standard error.
  Running Open(const engine::gguf::ModelFile& file, const engine::arch::Model& model) const;

  // A small model, whole on one device, with no guard and no word on standard error.
  Running OpenForCalibration(const engine::gguf::ModelFile& file, const engine::arch::Model& model) const;
};

}  // namespace model
