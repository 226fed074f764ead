// Which of a plan's sites are tried.
#pragma once

#include "tools/assay/generate/changed_lines.h"
#include "tools/assay/generate/plan.h"

namespace assay {

struct Excused {
  Site site;
  std::string reason;
};

// Takes out the sites that an `assay-equivalent` comment excuses. Throws Refused, as "FILE:LINE: cause", for such a
// comment without a reason.
std::vector<Excused> TakeEquivalent(Plan& plan);

// At most one site on each changed line: one that can switch if there is any, and then by the operators' order.
// Returns the other sites of those lines.
std::vector<Site> KeepOneALine(std::vector<Site>& sites, const ChangedLines& changed);

// As "FILE:LINE", those that hold more than comments, brackets and semicolons.
Strings LinesWithoutSites(const Plan& plan, ChangedLines changed);

// A sample that depends on the seed and the ids alone. It holds every smaller sample of the same seed.
void KeepSample(std::vector<Site>& sites, std::size_t size, int seed);

// The operators' names, the most telling first.
const Strings& OperatorNames();

}  // namespace assay
