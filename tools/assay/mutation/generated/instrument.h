// Rewrites files so that many mutants are in one build, and finds those that the compiler would not take.
//
// A site becomes `(ASSAY_ON(slot) ? (mutated text) : (original text))`. Only the original holds further sites, since
// one mutant is on at a time. Every line keeps its number.
#pragma once

#include "tools/assay/mutation/generated/plan.h"
#include "tools/assay/mutation/generated/switch_file.h"
#include "tools/assay/tree/overlay.h"

namespace assay {

using Switches = std::map<Slot, const Site*>;

// Text to put around a site. It has no line break.
struct Wrapping {
  const Site* site;
  std::string before, after;
};

// The files of these sites, each after the prologue.
Overlay Wrap(const Plan& plan, const Snapshot& snapshot, const std::vector<Wrapping>& wrappings,
             const std::string& prologue);
// The same, with a switch around each.
Overlay Instrument(const Plan& plan, const Snapshot& snapshot, const Switches& switches, const std::string& prologue);

OverlayFile After(const std::string& prologue, std::string_view text, const DiskFile& original);

// The sites that a failed build's log points at, as narrowly as it allows. None when it gives no hint.
std::vector<Slot> Blame(const Plan& plan, const Switches& switches, std::string_view log);

}  // namespace assay
