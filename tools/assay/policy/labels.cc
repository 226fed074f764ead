#include "tools/assay/policy/labels.h"

namespace assay {
namespace {

bool IsAffectedGpuGate(const EvidenceStatus& status) {
  return status.gpu && status.status != Status::kUnaffected && status.status != Status::kRetired;
}

std::string ReasonOf(const Strings& lacking, const Strings& shown) {
  if (!lacking.empty()) {
    return "no evidence of a pass for " + Some(lacking);
  }
  return shown.empty() ? "the change affects no GPU gate" : "every affected GPU gate has evidence";
}

}  // namespace

records::LabelDecision DecideLabels(const std::vector<EvidenceStatus>& statuses, const PullRequestState& state) {
  if (state.merged) {
    return {.reason = "the pull request is merged, so nothing is decided or removed"};
  }
  if (!state.diff_complete) {
    return {.reason = "the diff is incomplete, so nothing is decided or removed"};
  }
  Strings lacking, shown;
  for (const EvidenceStatus& status : statuses) {
    if (IsAffectedGpuGate(status)) {
      (VerdictOf(status.status) == Verdict::kPass ? shown : lacking).push_back(status.gate);
    }
  }
  records::LabelDecision decision{.decided = true, .reason = ReasonOf(lacking, shown)};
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
