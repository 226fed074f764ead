// `assay evidence --update`: a new block in a text that may hold earlier ones, from this machine or from others. An
// earlier block goes only when it was read in full and nothing in it still counts. Everything else stays as it is.
#pragma once

#include "tools/assay/tree/workspace.h"

namespace assay {

// The text with `block` in the place of the first block that it replaces, or else at the end. `remark` hears of each
// block that stays because it cannot be judged here. Refuses a text in which a block has no end. An empty `block`
// only removes those in which nothing counts. What speaks for the commit `pushed` counts too.
std::string UpdateBody(const std::string& body, const std::string& block, const Workspace& workspace,
                       const Snapshot& snapshot, const Progress& remark, const std::optional<std::string>& pushed = {});

}  // namespace assay
