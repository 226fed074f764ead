#include "tools/assay/mutation/sensitivity/search.h"

namespace assay {
namespace {

using records::Outcome;
using records::Sensitivity;

constexpr std::size_t kMostTests = 10;

std::string InWords(double error) { return error == 1 ? "zeros" : fmt::format("{:g}%", 100 * error); }

Sensitivity OutcomeOfFinding(const KernelFinding& finding) {
  if (!finding.problem.empty() || (finding.launched && !finding.disturbed)) {
    return Sensitivity::kNotMeasured;
  }
  if (!finding.disturbed) {
    return Sensitivity::kNotLaunched;
  }
  return finding.caught < 0 ? Sensitivity::kPassesWithZeros : Sensitivity::kMeasured;
}

}  // namespace

void SearchLevels(const TryLevel& try_level, KernelFinding& finding) {
  int missed = kErrors.size();
  while (finding.problem.empty() && finding.caught + 1 < missed) {
    const int level = finding.caught < 0 ? 0 : (finding.caught + missed) / 2;
    const SiteTrial tried = try_level(level);
    const Trial& trial = tried.trial;
    if (trial.outcome == Outcome::kNotReached) {
      return;
    }
    finding.disturbed = true;
    if (trial.outcome == Outcome::kSurvived) {
      missed = level;
    } else if (!IsCaught(trial.outcome)) {
      finding.problem = trial.reason;
    } else if (level == kControlLevel) {
      finding.problem = fmt::format("{} fails even when the error is 0: {}", tried.gate, trial.reason);
    } else {
      finding.caught = level;
      finding.gate = tried.gate;
      finding.caught_by = First(trial.killed_by, kMostTests);
    }
  }
}

void DescribeFinding(const KernelFinding& finding, records::KernelSensitivity& record) {
  record.outcome = OutcomeOfFinding(finding);
  switch (record.outcome) {
    case Sensitivity::kNotMeasured:
      record.summary = "not measured";
      record.reason = finding.problem.empty() ? "no store of a floating-point value to global memory was seen"
                                              : Printable(finding.problem);
      return;
    case Sensitivity::kNotLaunched:
      record.summary = "no gate launches it";
      return;
    case Sensitivity::kPassesWithZeros:
      record.missed = 1;
      record.summary = "passes with zeros";
      return;
    case Sensitivity::kMeasured:
      record.caught = kErrors.at(finding.caught);
      record.missed = kErrors.at(finding.caught + 1);
      record.gate = finding.gate;
      record.caught_by = finding.caught_by;
      record.summary = fmt::format("{}catches {}", record.missed > 0 ? "misses " + InWords(record.missed) + ", " : "",
                                   InWords(record.caught));
  }
}

Verdict VerdictOfSensitivity(Sensitivity outcome) {
  if (outcome == Sensitivity::kNotMeasured) {
    return Verdict::kNotMeasured;
  }
  return outcome == Sensitivity::kMeasured ? Verdict::kPass : Verdict::kFail;
}

}  // namespace assay
