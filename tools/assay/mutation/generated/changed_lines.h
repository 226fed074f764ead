// The lines that a change adds or rewrites.
#pragma once

#include <set>

#include "tools/assay/tree/workspace.h"

namespace assay {

using ChangedLines = std::map<std::string, std::set<std::int64_t>>;

// Of those of `files` that differ from a commit's. A renamed file is compared with what it was, tracked or not.
ChangedLines LinesChangedSince(const Workspace& workspace, const Snapshot& snapshot, const std::string& revision,
                               const Strings& files);

// Those of `files` that have changed, or that name a changed header, themselves or through other headers.
Strings ChangedAndIncluders(const fs::path& root, const Strings& files, const ChangedLines& changed);

}  // namespace assay
