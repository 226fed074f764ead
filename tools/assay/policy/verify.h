// `assay verify`: whether evidence speaks for a commit. It reads git's objects and runs nothing from them. A change
// cannot excuse itself: whatever the base requires, or counts as an input, holds beside what the head says.
#pragma once

#include "tools/assay/evidence/evidence.h"
#include "tools/assay/policy/sides.h"

namespace assay {

struct Verification {
  std::string head;
  std::vector<EvidenceStatus> statuses;  // One for each required gate.
  bool diff_known = false;               // There is a base, and its merge base with the head is here.
};

// Refuses a head whose config `assay run` would refuse, or whose required mutants `assay mutate` would.
Verification Verify(const Git& git, const Evidence& evidence, const Sides& sides);

}  // namespace assay
