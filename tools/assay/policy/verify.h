// `assay verify`: whether evidence speaks for a commit. It reads git's objects and runs nothing from them.
#pragma once

#include "tools/assay/evidence/evidence.h"
#include "tools/assay/tree/git.h"

namespace assay {

struct Verification {
  std::string head;
  std::vector<EvidenceStatus> statuses;  // One for each required gate.
  bool diff_known = false;               // There is a base, and its merge base with the head is here.
};

Verification Verify(const Git& git, const Evidence& evidence, const std::string& head,
                    const std::optional<std::string>& base);

}  // namespace assay
