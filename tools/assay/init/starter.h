// The first assay.toml of a project, from the files that it has.
#pragma once

#include "tools/assay/tree/workspace.h"

namespace assay {

// Throws Refused when there is no CTest, cargo or pytest project at the root.
std::string StarterConfig(const Workspace& workspace);

}  // namespace assay
