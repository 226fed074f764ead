// The numbers that say how far a result may be off. One is known by its name (`atol`), by its place in a call
// (`EXPECT_NEAR`, or a helper whose parameter has such a name), or as the bound of a comparison.
#pragma once

#include "tools/assay/source/test_code.h"

namespace assay {

// 1 where a greater number is wider, -1 where a smaller one is, and 0 for a name that is no tolerance's.
int DirectionOfName(std::string_view name);

// The expression in the span, as a tolerance.
Tolerance ToleranceIn(const TestCode& code, Span span, std::string_view label, int direction);

// The file must have its assertions already.
void ReadTolerances(const TestCode& code, TestFile& file);

}  // namespace assay
