// The caches of code that is compiled at run time.
//
// A cache in the home folder serves every checkout, and may hold what an older source made. So each place has its own,
// and they stay warm for as long as they are known to be right.
#pragma once

#include "tools/assay/observe/observation.h"
#include "tools/assay/sandbox/place.h"
#include "tools/assay/sandbox/sources.h"

namespace assay {

// Points the tools' variables at the place's own caches. A gate's `env` may point them elsewhere again.
void UsePrivateCaches(Place& place);

// The caches of which the keys cannot be relied on. Their files are products like any others (build_memory.h).
fs::path CheckedCaches(const Place& place);
void EmptyCaches(const Place& place);

// The tree's C, C++ and CUDA files that a run read with no compiler, as a run-time compiler does to look in its cache.
Strings SourcesReadByScript(const Observation& observation, const Sources& sources);

// For a file that a run loaded, and that assay did not see being made. Throws NotMeasured if it is compiled code that
// may come from some other cache, and from any version of a source of the tree. `read` is SourcesReadByScript.
void RequireKnownOriginIfCached(const std::string& file, const Sources& sources, const Strings& read);

// Python trusts bytecode by the second and the size of its source. This removes what is older than the source's last
// change of any kind.
void DropOldBytecode(const Place& place);
// Python does not open a module of which it has the bytecode. This records that it did.
void CountBytecodeAsSource(const Place& place, Observation& observation);

}  // namespace assay
