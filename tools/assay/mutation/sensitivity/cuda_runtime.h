// The code that disturbs what a CUDA kernel stores. It rides on the switches of generated mutants (switch_file.h).
//
// Each kernel has a run of slots, with one for each level, so one build serves all kernels and levels. A store may lie
// in a function that several kernels call. So a kernel notes its own slot under its grid's number as it starts, and a
// store looks there to learn whose it is.
#pragma once

#include "tools/assay/mutation/generated/instrument.h"
#include "tools/assay/mutation/sensitivity/search.h"

namespace assay {

// The `operator` of a site that `assay-mutgen --stores` lists, and the text that the site covers.
namespace store_site {
inline constexpr std::string_view kKernel = "kernel";             // The brace that opens a kernel.
inline constexpr std::string_view kValue = "value";               // The left side of =, *= or /=.
inline constexpr std::string_view kSum = "sum";                   // The left side of += or -=.
inline constexpr std::string_view kCall = "call";                 // The name in atomicAdd(p, v) and its like.
inline constexpr std::string_view kBits = "bits";                 // A left side that makes floats look like an integer.
inline constexpr std::string_view kPointer = "pointer";           // The destination of memcpy and its like.
inline constexpr std::string_view kHiddenStore = "hidden_store";  // The brace of a function with a macro or assembly.
}  // namespace store_site

bool IsStoreSite(const Site& site);

// From a kernel's first slot. A run that counts marks the first when the kernel starts, and each level when it stores a
// float. The second then holds the number of a store that cannot be disturbed.
inline constexpr Slot kLaunchedSlot = 0, kUndisturbedSlot = 1, kFirstLevelSlot = 2;
inline constexpr Slot kSlotsOfAKernel = kFirstLevelSlot + kErrors.size();

// To follow the switches' run time.
std::string DisturbingRuntime();

// `number` is a kernel's first slot, or 0 for one that is left alone. For a store it is any number but 0.
Wrapping WrappingOf(const Site& site, Slot number);

}  // namespace assay
