// The options of every subcommand that runs a model.
#pragma once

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

  std::vector<Option> Options();

  // On a card, this loads the model and runs the guard, and says so on standard error.
  Running Open(const engine::gguf::ModelFile& file, const engine::arch::Model& model) const;
};

}  // namespace model
