// What a gate has taken from the user's own tree that assay cannot vouch for.
#pragma once

#include "tools/assay/observe/observation.h"
#include "tools/assay/sandbox/place.h"
#include "tools/assay/sandbox/sources.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

// The gate's `files`, as absolute paths with no links in them.
std::vector<fs::path> DeclaredFiles(const Workspace& workspace, const Gate& gate);

// A program, library or object that someone else built from the user's tree and that the run or the build has used.
// Empty when there is none. What is shared, declared or part of an interpreter's environment does not count.
std::string ForeignProduct(const Workspace& workspace, const Gate& gate, const Sources& sources,
                           const Observation& observation);

// For a build or a run in a copy: the sources that it read in the user's tree instead, as an editable install makes
// Python do. Throws NotMeasured when one of them was not the same there.
Strings SourcesReadInOriginal(const Workspace& workspace, const Sources& sources, const Observation& observation);

// Throws NotMeasured when a command went by git's list of the project's files or commits, in a place that has neither.
void RequireRepositoryIfAsked(const Workspace& workspace, const Place& place, const Observation& observation,
                              const fs::path& log);

// Throws Refused when a project in a folder of a larger repository was built from tracked files above that folder.
void RequireBelowRoot(const Workspace& workspace, const Gate& gate, const Strings& read);

}  // namespace assay
