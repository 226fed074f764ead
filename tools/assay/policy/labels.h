// The labels of a pull request, as a pure decision. `gpu-verified` is a maintainer's, and is never added or removed.
#pragma once

#include "tools/assay/evidence/evidence.h"

namespace assay {

struct PullRequestState {
  Strings labels;
  bool merged = false;
  bool diff_complete = true;
};

records::LabelDecision DecideLabels(const std::vector<EvidenceStatus>& statuses, const PullRequestState& state);

}  // namespace assay
