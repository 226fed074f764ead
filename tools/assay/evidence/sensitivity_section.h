// The section of a block that says how wrong the kernels' results could be while the gates pass.
#pragma once

#include "records/sensitivity.h"
#include "tools/assay/base/text.h"

namespace assay {

// What a block carries of one campaign: its counts, and the few kernels that the gates check least.
Strings SensitivityForBlock(std::vector<records::KernelSensitivity> kernels);

// The record with only what the section shows, and each of its texts passed through `shown`. Nothing for another kind.
std::optional<std::string> ShownSensitivity(const std::string& record,
                                            const std::function<std::string(std::string_view)>& shown);

// Removes the records that it shows from `measurements`.
std::string TakeSensitivitySection(Strings& measurements);

}  // namespace assay
