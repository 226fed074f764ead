#include "tools/assay/policy/required_mutants.h"

#include <algorithm>

namespace assay {
namespace {

bool Lived(const MutantResult* mutant) { return VerdictOf(mutant->outcome) != Verdict::kPass; }

}  // namespace

RequiredMutants::RequiredMutants(std::vector<Patch> patches, const Evidence& evidence) {
  for (Patch& patch : patches) {
    patches_[patch.gate].push_back(std::move(patch));
  }
  for (const MutantResult& mutant : evidence.mutants) {
    results_[mutant.patch].push_back(&mutant);
  }
}

MutantResults RequiredMutants::ResultsOf(const Patch& patch, const GateRuns& runs) {
  MutantResults results = results_[patch.id];
  std::erase_if(results, [&](const MutantResult* mutant) {
    const bool had_help = mutant->strict && !runs.are_strict && !Lived(mutant);
    return had_help || !Has(runs.digests, mutant->digest);
  });
  return results;
}

void RequiredMutants::Weigh(const std::string& gate, const GateRuns& runs, std::int64_t now_us,
                            EvidenceStatus& status) {
  Strings lacking;
  for (const Patch& patch : PatchesOf(gate)) {
    const MutantResults deciding = DecideMutant(ResultsOf(patch, runs), now_us);
    if (const auto found = std::ranges::find_if(deciding, Lived); found != deciding.end()) {
      const MutantResult& survivor = **found;
      status.status = Status::kFailed;
      status.reason = fmt::format("the mutant {} was not killed: {}{}", patch.name, Name(survivor.outcome),
                                  survivor.card.empty() ? "" : " on " + survivor.card);
      return;
    }
    if (deciding.empty()) {
      lacking.push_back(patch.name);
    }
  }
  const bool all_killed = lacking.empty() && !PatchesOf(gate).empty();
  if (all_killed || VerdictOf(status.status) != Verdict::kPass) {
    return;
  }
  status.status = Status::kMissing;
  status.reason =
      lacking.empty() ? "it has no mutant, and require_mutants is set" : "no result for the mutants " + Some(lacking);
}

Strings RequiredMutants::NotKilled(const std::string& gate, const GateRuns& runs, std::int64_t now_us) {
  Strings names;
  for (const Patch& patch : PatchesOf(gate)) {
    const MutantResults deciding = DecideMutant(ResultsOf(patch, runs), now_us);
    if (deciding.empty() || std::ranges::any_of(deciding, Lived)) {
      names.push_back(patch.name);
    }
  }
  return names;
}

}  // namespace assay
