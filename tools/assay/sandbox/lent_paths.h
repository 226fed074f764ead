// What gates may need of a tree that git does not have. A copy of the tree links to it.
#pragma once

#include "tools/assay/tree/workspace.h"

namespace assay {

// The paths of `share`, and those of the gates' `files` that are relative, whether they exist or not.
NameSet LentPaths(const Workspace& workspace);

inline bool IsAboveRoot(const std::string& path) { return path == ".." || path.starts_with("../"); }

// The names of those in the folder itself.
Strings PythonEnvironments(const fs::path& folder);

}  // namespace assay
