// What the words of a command suggest before it has run, or when it could not be observed.
#pragma once

#include "tools/assay/config/config.h"
#include "tools/assay/observe/observation.h"
#include "tools/assay/sandbox/place.h"

namespace assay {

// Whether the gate's runner or a word of its command shows that the command compiles.
bool CommandBuilds(const Gate& gate);

// The same, unless the gate's build is known to have done that work for it.
bool CommandBuildsUnaided(const Gate& gate);

// Stands in for a run that was not observed at all: the programs that its words name, and the gap.
Observation ObservationOfWords(const Gate& gate, const Place& place, std::string gap);

}  // namespace assay
