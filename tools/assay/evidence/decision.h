// Which of several results on the same inputs decide. This is the one rule for the table, for `evidence --update` and
// for `verify`: the latest measured result on each model of card stands, so that a pass answers only a failure on the
// same model. A strict failure is answered only by a pass under its seed, since any other run may miss the defect.
// Where the order is in doubt, the failure counts as the later one.
#pragma once

#include "records/harness_kinds.h"
#include "tools/assay/base/text.h"

namespace assay {

using records::GateResult;
using records::MutantResult;
using records::Outcome;
using records::Status;

using Results = std::vector<const GateResult*>;
using MutantResults = std::vector<const MutantResult*>;

struct Decision {
  Results deciding;          // The latest measured result on each model of card, or else the latest result.
  Results earlier_failures;  // Those that a later result answers, the oldest first.
  Results strict_answers;  // Passes that answer a strict failure and do not decide. Without them it would stand again.

  // The latest run that stored no result. It may have failed, so no older pass counts.
  const GateResult* lost = nullptr;
};

// Among results of one gate from one checkout, whose times are in the order in which they were written.
Decision Decide(Results results);

// Among results of one gate from several blocks, whose clocks may disagree. A pass that is dated after `now_us` answers
// failures only if its own block holds them all.
using BlockOf = std::function<std::size_t(const GateResult*)>;
Decision DecideAcrossBlocks(Results results, const BlockOf& block_of, std::int64_t now_us);

// Among results of one mutant, the latest measured one on each model of card. A kill that is dated after `now_us`
// answers no survivor, and a kill before a lost run does not count.
MutantResults DecideMutant(MutantResults results, std::int64_t now_us);

Verdict VerdictOf(Outcome outcome);
Verdict VerdictOf(Status status);

}  // namespace assay
