// How a verification and a proof are printed, so that `status` and `pr` show them as `verify` and `prove` do.
#pragma once

#include "tools/assay/cli/console.h"
#include "tools/assay/policy/verify_report.h"

namespace assay {

// Its records, and a note on what it could not know.
void EmitVerification(const TrustedVerification& found, bool has_base, Console& console);

// Its lines, then `total`, then what to do next.
void ShowReport(const VerifyReport& report, const std::string& total, Console& console);

void ShowProof(const records::FailFirst& proof, Console& console);

}  // namespace assay
