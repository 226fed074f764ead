// Which Triton kernels a change alters. Triton compiles a kernel only when it is launched, so there is no machine code
// to compare. A kernel's identity is instead its tokens and its decorators', and those of each function, class and
// assignment that it names, followed through the imports of the tree. Comments and docstrings do not count.
#pragma once

#include "tools/assay/kernels/source_texts.h"

namespace assay {

// Helpers are left out, since a change to one shows in its callers.
std::vector<EditedKernel> EditedTritonKernels(const SourceTexts& python);

}  // namespace assay
