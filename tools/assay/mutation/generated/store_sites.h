// The sites of a plan that is for `mutate --sensitivity`, and not for mutants.
#pragma once

#include "tools/assay/mutation/generated/plan.h"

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

}  // namespace assay
