// Which tests were skipped on every card. An allowance lets a test skip where it cannot run, and so hides a test that
// runs nowhere. A block has no room for thousands of names, so results are compared by their SkipTree. Where a
// result lacks even those, nothing shows that its skipped tests ran elsewhere, and they count as if they had not.
#pragma once

#include "tools/assay/evidence/decision.h"

namespace assay {

// How many skips a result's `skipped_ids` holds.
std::size_t CountSkippedIds(const GateResult& result);

// The result's `skipped_ids`. One that has none gets them from its names, if it has the name of every skipped test.
std::string SkippedIds(const GateResult& result);

// Why these passes do not show that each test ran in at least one of them. Empty when they do.
std::string WhyNotEveryTestRan(const Results& passes);

}  // namespace assay
