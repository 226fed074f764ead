// Goes through a parsed unit, works out what each expression is to the code around it, and shows it to the operators.
#pragma once

#include "tools/mutgen/node.h"

namespace assay::mutgen {

// Fills in `found` for each of the files.
void WalkUnit(CXTranslationUnit unit, std::vector<Visited>& files);

}  // namespace assay::mutgen
