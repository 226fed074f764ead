// Which of a plan's sites are tried.
#pragma once

#include "tools/assay/mutation/generated/changed_lines.h"
#include "tools/assay/mutation/generated/plan.h"

namespace assay {

struct Excused {
  Site site;
  std::string reason;
};

// Takes out the sites that an `assay-equivalent` comment excuses. Throws Refused, as "FILE:LINE: cause", for such a
// comment without a reason.
std::vector<Excused> TakeEquivalent(Plan& plan);

// Gives each changed line that was not read a site of kUnread, so that it gets an outcome.
void AddUnread(Plan& plan, const ChangedLines& changed);

// Keeps the sites of changed lines. A changed line of code that has none takes those of the statement that it
// continues, whose first line joins `changed`. Returns the changed lines of code that have no site of their own.
ChangedLines KeepChanged(Plan& plan, ChangedLines& changed);

// As "FILE:LINE", those of `lines` that no site of the plan spans.
Strings LinesOutsideSites(const Plan& plan, ChangedLines lines);

// At most one site on each changed line: one that can switch if there is any, and then by the operators' order.
// Returns the other sites of those lines.
std::vector<Site> KeepOneALine(std::vector<Site>& sites, const ChangedLines& changed);

// A sample that depends on the seed and the ids alone. It holds every smaller sample of the same seed, and every
// site of kUnread.
void KeepSample(std::vector<Site>& sites, std::size_t size, int seed);

// The operators' names, the most telling first.
const Strings& OperatorNames();

}  // namespace assay
