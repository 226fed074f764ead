// The assertions, parameter rows, skips and tolerances in test code. One reader serves C++, Python and Rust, since
// their frameworks differ in names more than in shape, and since projects write checks of their own in the same shapes.
#pragma once

#include "tools/assay/source/test_file.h"

namespace assay {

// Adds the clauses that stand in the parts to a file that has its tests already.
void ReadClauses(const Tokens& tokens, const std::vector<Span>& parts, TestFile& file);

}  // namespace assay
