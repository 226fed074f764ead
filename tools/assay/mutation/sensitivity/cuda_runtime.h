// The code that disturbs what a CUDA kernel stores. It rides on the switches of generated mutants (switch_file.h).
//
// Each kernel has a run of slots, with one for each level, so one build serves all kernels and levels. A store may lie
// in a function that several kernels call. So a kernel notes its own slot under its grid's number as it starts, and a
// store looks there to learn whose it is.
#pragma once

#include "tools/assay/mutation/generated/instrument.h"
#include "tools/assay/mutation/generated/store_sites.h"
#include "tools/assay/mutation/sensitivity/search.h"

namespace assay {

// From a kernel's first slot. A run that counts marks the first when the kernel starts, and each level when it stores a
// float. The second then holds the number of a store that cannot be disturbed.
inline constexpr Slot kLaunchedSlot = 0, kUndisturbedSlot = 1, kFirstLevelSlot = 2;
inline constexpr Slot kSlotsOfAKernel = kFirstLevelSlot + kErrors.size();

// To follow the switches' run time.
std::string DisturbingRuntime();

// `number` is a kernel's first slot, or 0 for one that is left alone. For a store it is any number but 0.
Wrapping WrappingOf(const Site& site, Slot number);

}  // namespace assay
