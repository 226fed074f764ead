// What `require_mutants` asks of a gate in `assay verify`: it has patches, and each was killed on the present inputs,
// on every model of card that it was tried on.
#pragma once

#include "tools/assay/evidence/evidence.h"
#include "tools/assay/mutation/curated/patch.h"

namespace assay {

// The runs of a gate that its mutants must speak for.
struct GateRuns {
  Strings digests;          // A mutant's result counts under any of them.
  bool are_strict = false;  // A kill in a strict run shows nothing of an ordinary one.
};

class RequiredMutants {
 public:
  // The evidence must outlive this object.
  RequiredMutants(std::vector<Patch> patches, const Evidence& evidence);

  const std::vector<Patch>& PatchesOf(const std::string& gate) { return patches_[gate]; }

  // A mutant that lived fails the gate whatever else is shown; one that is not shown withholds a pass.
  void Weigh(const std::string& gate, const GateRuns& runs, std::int64_t now_us, EvidenceStatus& status);

  // The names of the gate's mutants that lived or have no result.
  Strings NotKilled(const std::string& gate, const GateRuns& runs, std::int64_t now_us);

 private:
  MutantResults ResultsOf(const Patch& patch, const GateRuns& runs);

  std::map<std::string, std::vector<Patch>> patches_;  // By gate.
  std::map<std::string, MutantResults> results_;       // By the id of their patch.
};

}  // namespace assay
