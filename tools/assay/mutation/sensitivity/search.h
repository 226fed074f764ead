// The search for the smallest error in a kernel's results that a gate catches. It knows nothing of languages.
//
// It takes for granted that a gate which catches an error catches any larger one, and so halves the levels.
#pragma once

#include <array>

#include "records/sensitivity.h"
#include "tools/assay/mutation/generated/site_trial.h"

namespace assay {

// At each level, a stored value is multiplied by 1 less its error. So the first gives zeros. The last changes no value,
// and a gate that fails there fails by the code that was put in.
inline constexpr std::array kErrors = {1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 0.0};
inline constexpr int kControlLevel = kErrors.size() - 1;

// What the gates that have been tried so far say of one kernel.
struct KernelFinding {
  bool launched = false;
  bool disturbed = false;  // Some gate ran with its floats changed.
  int caught = -1;         // The deepest level at which a gate fails.
  std::string gate;        // That gate.
  Strings caught_by;
  std::string problem;  // Why the rest is unknown.
};

// Runs some gates with the kernel at that level. It is not reached when the kernel stores no float in them.
using TryLevel = std::function<SiteTrial(int level)>;

// Looks only below what earlier gates have caught.
void SearchLevels(const TryLevel& try_level, KernelFinding& finding);

// Fills in the outcome, the errors and the words.
void DescribeFinding(const KernelFinding& finding, records::KernelSensitivity& record);

Verdict VerdictOfSensitivity(records::Sensitivity outcome);

}  // namespace assay
