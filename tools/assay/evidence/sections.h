// The sections on generated mutants and kernels, which every table has had since block version 2. A later version that
// wants another look gets functions of its own, since these must go on rendering the blocks that exist.
#pragma once

#include "tools/assay/base/text.h"

namespace assay {

// These sections cut a text that is longer.
inline constexpr std::size_t kSectionTextBytes = 300, kKernelNameBytes = 160;

// Each removes the records that it shows from `measurements`.
std::string TakeGeneratedSection(Strings& measurements, int version);
std::string TakeKernelSection(Strings& measurements);

}  // namespace assay
