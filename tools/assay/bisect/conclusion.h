// Puts the search's answer into a record, with the reason in words.
#pragma once

#include <map>

#include "records/bisect_result.h"
#include "tools/assay/bisect/range.h"
#include "tools/assay/bisect/subject.h"

namespace assay::bisect {

inline constexpr const char* kEqualEnds = "the two ends have the same programs and inputs, so no commit is the cause";

// The ids of all commits that the range may blame.
Strings Candidates(const Range& range);

// `looks` has the latest look at each commit that was no pass.
records::BisectResult Conclude(const Range& range, const Answer& answer, const std::map<Index, Look>& looks);

}  // namespace assay::bisect
