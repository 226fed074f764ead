// Measures how wrong the results of each kernel could be while every gate still passes.
#pragma once

#include "records/sensitivity.h"
#include "tools/assay/mutation/campaign.h"
#include "tools/assay/mutation/generated/plan.h"

namespace assay {

struct SensitivityChoice {
  Strings paths;                         // Their files are chosen as those of generated mutants are.
  std::optional<std::string> plan_file;  // To take the stores of CUDA kernels from.
  Gates gates;
  CampaignOptions campaign;
};

// The stores of the chosen CUDA kernels, for a host that has no libclang. Both throw NotMeasured when there is no
// kernel.
Plan PlanSensitivity(const Context& context, const Workspace& workspace, const SensitivityChoice& choice);

// The results are by file and line.
std::vector<records::KernelSensitivity> MeasureSensitivity(const Context& context, const Workspace& workspace,
                                                           const SensitivityChoice& choice);

}  // namespace assay
