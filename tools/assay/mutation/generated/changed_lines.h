// The lines that a change adds or rewrites.
#pragma once

#include <set>

#include "tools/assay/tree/workspace.h"

namespace assay {

using ChangedLines = std::map<std::string, std::set<std::int64_t>>;

// Of `files`, since the working tree's history left `revision`. A renamed file is compared with what it was, tracked or
// not.
ChangedLines LinesChangedSince(const Workspace& workspace, const Snapshot& snapshot, const std::string& revision,
                               const Strings& files);

}  // namespace assay
