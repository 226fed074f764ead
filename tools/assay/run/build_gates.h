// The policy of `assay run --build-only`. It stores nothing, since a build is no evidence for a gate.
#pragma once

#include "records/build_result.h"
#include "tools/assay/sandbox/context.h"

namespace assay {

// Calls `done` for each gate that has anything to build, and returns the others.
Gates BuildGates(const Context& context, const Gates& gates, bool clean,
                 const std::function<void(const records::BuildResult&)>& done);

}  // namespace assay
