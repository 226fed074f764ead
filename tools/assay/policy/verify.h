// `assay verify`: whether evidence speaks for a commit. It reads git's objects and runs nothing from them. A change
// cannot excuse itself: whatever the base requires, or counts as an input, holds beside what the head says.
#pragma once

#include "tools/assay/evidence/evidence.h"
#include "tools/assay/policy/sides.h"

namespace assay {

// What would have to run for a gate to pass.
struct Lack {
  std::string gate;
  bool failed = false;                      // The gate or one of its mutants has failed on these inputs.
  bool result = false;                      // The gate itself has no pass that is enough.
  Strings computes;                         // Where it has passed, but not on these required cards.
  bool no_card = false;                     // It needs a card, and its latest run had none.
  Strings mutants;                          // Those that are required, and not shown to be killed.
  bool first_patch = false;                 // Mutants are required, and the gate has none.
  std::optional<std::int64_t> strict_seed;  // Of a strict failure, which only a run under that seed can answer.
};

struct Verification {
  std::string head;
  std::vector<EvidenceStatus> statuses;         // One for each required gate.
  bool diff_known = false;                      // There is a base, and its merge base with the head is here.
  std::vector<Lack> lacks;                      // For each gate of the head that does not pass.
  std::optional<records::KernelCheck> kernels;  // When a comparison of kernels is due, or is shown.
  std::string base;                             // What the head's content was compared with, if anything.
};

// Refuses a head whose config `assay run` would refuse, or whose required mutants `assay mutate` would.
Verification Verify(const Git& git, const Evidence& evidence, const Sides& sides);

}  // namespace assay
