// What one block holds, or several that were read together. It is records and nothing else, so that a block can be read
// without knowing how its results were made.
#pragma once

#include <map>

#include "records/kernel_coverage.h"
#include "tools/assay/evidence/decision.h"
#include "tools/assay/evidence/seal.h"

namespace assay {

using records::EvidenceStatus;

struct Evidence {
  std::vector<GateResult> results;
  std::vector<MutantResult> mutants;
  std::vector<records::FailFirst> proofs;
  std::vector<EvidenceStatus> lapses;  // Gates that were stale or had no result when the block was made.
  std::vector<records::EvidenceTree> trees;
  std::vector<records::KernelCoverage> comparisons;  // Of a change's kernels with its base's.
  std::vector<records::KernelUse> changed_kernels;
  Strings measurements;  // Records of any other kind.

  // Who vouches for parts of the above, and the receipts that came with it. Neither is in the payload.
  std::vector<Seal> seals, receipts;

  std::vector<std::size_t> block_ends;  // The size of `results` after each payload that was added.

  // As records, one to a line.
  std::string Payload() const;
  void AddPayload(std::string_view payload);

  std::map<std::string, Results> ResultsByGate() const;

  // The number of the payload that one of `results` came from.
  std::size_t BlockOf(const GateResult* result) const;
};

// Whether a reader takes records of this kind for anything but measurements.
bool IsBlockKind(std::string_view kind);

}  // namespace assay
