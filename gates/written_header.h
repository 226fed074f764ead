// A generated model's inventory, by way of a file, as `plan` gets it.
#pragma once

#include "engine/arch/inventory.h"
#include "fixtures/models.h"
#include "fixtures/scratch.h"

namespace gates {

inline engine::arch::Inventory InventoryOf(const engine::gguf::Draft& draft) {
  const fixtures::Scratch scratch;
  draft.Write(scratch.Path("model.gguf"));
  return engine::arch::ReadInventory(engine::gguf::ModelFile(scratch.Path("model.gguf")));
}

}  // namespace gates
