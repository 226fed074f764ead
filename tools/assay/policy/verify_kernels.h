// The part of `assay verify` that asks whether the kernels which a change altered were launched.
//
// Leaving the comparison out of a block must not be the way to pass. So where gates were watched and the change touches
// the sources of kernels, a comparison of just this change is required.
#pragma once

#include "tools/assay/policy/head_content.h"
#include "tools/assay/policy/sides.h"

namespace assay {

// Nothing when no comparison is due and none is shown. `tree` is the head's.
std::optional<records::KernelCheck> VerifyKernels(const Git& git, const Evidence& evidence, const Sides& sides,
                                                  const Tree& tree, HeadContent& content);

}  // namespace assay
