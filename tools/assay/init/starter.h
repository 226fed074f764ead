// The first assay.toml of a project, from the files that it has. It is meant to run as it is, and to claim no more than
// it runs: a gate that might not work here, or that repeats another, is written as a comment.
#pragma once

#include "tools/assay/tree/workspace.h"

namespace assay {

// Throws Refused when the root holds no project of a known kind.
std::string StarterConfig(const Workspace& workspace);

}  // namespace assay
