// `assay audit`: gates may only tighten.
#pragma once

#include "records/harness_kinds.h"
#include "tools/assay/tree/git.h"

namespace assay {

// What the head has changed since its merge base with `base`. It reads git's objects and runs nothing from them.
std::vector<records::AuditFinding> Audit(const Git& git, const std::string& base, const std::string& head,
                                         bool approved);

Verdict VerdictOf(const records::AuditFinding& finding);

}  // namespace assay
