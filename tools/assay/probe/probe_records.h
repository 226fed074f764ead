// What a probe's run comes to. The probe may be anyone's program, so its exit code, its records and the witnesses are
// weighed together, and a result that any of them speaks against is marked so: later readers see only the records.
#pragma once

#include "probes/measure/witness.h"
#include "records/claim.h"
#include "tools/assay/base/ending.h"
#include "tools/assay/base/text.h"

namespace assay {

struct ProbeRun {
  Strings records;  // Empty unless one of them is a result.
  records::Claim claim;
  bool explained = false;  // Whether the probe's own exit code said as much, so that it will have said why.
};

// `handed` is what the probe wrote to ASSAY_RECORDS. The watch, which began before it, is used unless witnesses of the
// probe's own enclose every result.
ProbeRun JudgeProbe(std::string_view handed, const Ending& ending, const measure::Watch& watch);

// The first of the worst.
records::Claim WorstClaim(const Strings& handed);

}  // namespace assay
