#include "tools/assay/policy/labels.h"

namespace assay {

records::LabelDecision DecideLabels(const std::vector<EvidenceStatus>& statuses, const PullRequestState& state) {
  if (state.merged) {
    return {.reason = "the pull request is merged, so nothing is decided or removed"};
  }
  if (!state.diff_complete) {
    return {.reason = "the diff is incomplete, so nothing is decided or removed"};
  }
  Strings lacking, shown;
  for (const EvidenceStatus& status : statuses) {
    if (!status.gpu || status.status == Status::kUnaffected || status.status == Status::kRetired) {
      continue;
    }
    (VerdictOf(status.status) == Verdict::kPass ? shown : lacking).push_back(status.gate);
  }
  records::LabelDecision decision{.decided = true, .reason = "the change affects no GPU gate"};
  if (!shown.empty()) {
    decision.reason = "every affected GPU gate has evidence";
  }
  if (!lacking.empty()) {
    decision.reason = "no evidence of a pass for " + Some(lacking);
  }
  const auto set = [&](const char* label, bool wanted) {
    if (wanted != Has(state.labels, label)) {
      (wanted ? decision.add : decision.remove).emplace_back(label);
    }
  };
  set("needs-gpu", !lacking.empty());
  set("gpu-evidence", lacking.empty() && !shown.empty());
  return decision;
}

}  // namespace assay
