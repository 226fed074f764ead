// Finds the code that only chooses how a kernel is launched. A good kernel gives the same result for many such
// choices, so its mutants often survive, and they are shown last.
#pragma once

#include "tools/mutgen/node.h"

namespace assay::mutgen {

// The settings of a function's launches, the variables that serve nothing else, and the sizes that choose between
// launches of one kernel.
std::vector<Range> LaunchChoices(const Visited& in, CXCursor function);

}  // namespace assay::mutgen
