// `assay audit --fold`: a branch that stands for several pull requests holds them all, and its review covers them all.
#pragma once

#include "records/harness_kinds.h"
#include "tools/assay/evidence/seal.h"
#include "tools/assay/tree/git.h"

namespace assay {

// The tickets in `Ticket:` and `Refs:` lines, and after GitHub's closing words, in upper case and without a leading
// '#'.
Strings TicketsIn(std::string_view messages);

// No PIN excuses these findings.
std::vector<records::AuditFinding> AuditFold(const Git& git, const std::string& base, const std::string& head,
                                             const Strings& sources, const std::vector<Seal>& receipts);

}  // namespace assay
