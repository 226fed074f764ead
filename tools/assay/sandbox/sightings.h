// Questions about one observed build or run, of which the answers decide whether its result stands.
#pragma once

#include "tools/assay/sandbox/step_graph.h"

namespace assay {

// Every file that it met, as a Dependency would name it.
Strings UsedPaths(const Observation& observation, const Sources& sources);

// Our files from the steps that met one of these files. Finding that a file exists may have been enough for them.
NameSet WrittenInSightOf(const NameSet& paths, const Observation& observation, const Versions& versions);

// Whether it lacked a product that assay had removed. Removing one helps only if the build knows to make it again.
bool MissesAnyOf(const NameSet& discarded, const Observation& observation, bool succeeded, const Sources& sources);

// The files that it wrote, or that make, Ninja or cargo looked at. Those look at each target that they are to keep up
// to date, so these include all that it would make from nothing.
NameSet LookedAfter(const Observation& observation, const Sources& sources);

}  // namespace assay
