// Finds the places where device code may write to global memory, for `assay mutate --sensitivity`.
//
// Types and addresses are often known only in a template's instance or at run time, so the choice here is generous, and
// the code that is put in decides. tools/assay/mutation/sensitivity/cuda_runtime.h names the kinds of site.
#pragma once

#include "tools/mutgen/node.h"

namespace assay::mutgen {

// In the place of the operators, and for statements too.
void FindStores(const Node& node);

}  // namespace assay::mutgen
