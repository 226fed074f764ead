// For the harness's gates of lane gpu: a project whose gates get this machine's real card.
#pragma once

#include "gates/harness/support.h"

namespace assay::test {

// Returns whether there is one.
inline bool UseRealCard(Project& project) {
  fs::remove(project.outside() / "bin/nvidia-smi");
  if (const char* cards = std::getenv("CUDA_VISIBLE_DEVICES")) {
    project.env["CUDA_VISIBLE_DEVICES"] = cards;
  }
  return project.Run("nvidia-smi -L").code == 0;
}

}  // namespace assay::test
