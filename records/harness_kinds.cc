#include "records/harness_kinds.h"

#include "records/bisect_result.h"
#include "records/build_result.h"
#include "records/capability.h"
#include "records/failing_since.h"
#include "records/gate_inputs.h"
#include "records/generated_kinds.h"
#include "records/kernel_coverage.h"
#include "records/kernel_launches.h"
#include "records/nightly_kinds.h"
#include "records/sensitivity.h"
#include "records/test_kinds.h"
#include "records/trust_kinds.h"
#include "records/unfinished_run.h"

namespace records {

std::vector<Kind> HarnessKinds() {
  std::vector<Kind> kinds =
      KindsOf<GateResult, TestResult, GateInfo, GateInputs, EvidenceStatus, EvidenceTree, MutantResult, MutantCheck,
              UnprovenTests, FailFirst, AuditFinding, LabelDecision, Comparison, UnfinishedRun, BuildResult,
              FailingSince, BisectResult, Capability, KernelLaunches, KernelUse, KernelCoverage, KernelCheck,
              KernelSensitivity, SensitivitySummary>();
  for (const std::vector<Kind>& more : {GeneratedKinds(), NightlyKinds(), TrustKinds()})
    kinds.insert(kinds.end(), more.begin(), more.end());
  return kinds;
}

}  // namespace records
