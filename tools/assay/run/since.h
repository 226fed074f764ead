// --since, for gates.
#pragma once

#include "tools/assay/sandbox/context.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

// Those of `gates` whose definition or inputs have changed since the working tree's history left `revision`. All of
// them when the two have no common commit here.
Gates GatesChangedSince(const Workspace& workspace, const Context& context, const std::string& revision,
                        const Gates& gates);

}  // namespace assay
