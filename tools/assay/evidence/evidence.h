// What a block holds, and which of a gate's results decide.
#pragma once

#include "records/harness_kinds.h"
#include "tools/assay/evidence/seal.h"

namespace assay {

using records::EvidenceStatus;
using records::GateResult;
using records::MutantResult;
using records::Outcome;
using records::Status;

struct Evidence {
  std::vector<GateResult> results;
  std::vector<MutantResult> mutants;
  std::vector<records::FailFirst> proofs;
  std::vector<EvidenceStatus> lapses;  // Gates that were stale or had no result when the block was made.
  std::vector<records::EvidenceTree> trees;
  Strings measurements;  // Records of any other kind.

  // Who vouches for parts of the above, and the receipts that came with it. Neither is in the payload.
  std::vector<Seal> seals, receipts;

  // As records, one to a line.
  std::string Payload() const;
  void AddPayload(std::string_view payload);
};

struct Decision {
  // The latest measured result for each compute capability, or else the latest result.
  std::vector<const GateResult*> deciding;
  std::vector<const GateResult*> earlier_failures;
};

// Among results of one gate on the same inputs.
Decision Decide(std::vector<const GateResult*> results);

Verdict VerdictOf(Outcome outcome);
Verdict VerdictOf(Status status);

}  // namespace assay
