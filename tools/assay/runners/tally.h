// Turns findings into one result for each test. A test that holds others, as a CTest test holds a GoogleTest program,
// is counted by its parts, and is a result of its own only for what they do not show.
#pragma once

#include "tools/assay/runners/allowances.h"
#include "tools/assay/runners/findings.h"
#include "tools/assay/runners/judgement.h"

namespace assay {

// Fills in the judgement's tests and counts. Returns the skips that have no allowance, one for each test, in words.
Strings Tally(const Findings& found, const Allowances& allowances, Judgement& judgement);

// Whether a skip is a line that no test owns, or a count, and so does not say which tests it is of.
bool NamesNoTest(const TestResult& skip);

// The patterns that name no test that passed.
Strings Unmet(const Strings& required, const Judgement& judgement);

}  // namespace assay
