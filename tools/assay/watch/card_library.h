// The card library (tools/card) as a gate's processes get it.
//
// The build embeds it, so that assay stays one program, wherever it is installed or sent.
#pragma once

#include "tools/assay/base/process.h"
#include "tools/assay/observe/observation.h"

namespace assay {

std::string_view CardLibraryBytes();

// The CUDA driver's library that a program with these variables would load.
std::optional<fs::path> FindDriver(const Env& env);

// Puts the library in front of that driver, in a folder below `parent`, and returns the folder. It lasts, since the
// keys of results and the caches of tools hold its path. Throws NotMeasured when the library cannot be loaded here.
fs::path InstallCardLibrary(const fs::path& parent, const fs::path& driver);

// The programs of a run that loaded the driver without the library, as one does that is given another LD_LIBRARY_PATH.
Strings UnwatchedPrograms(const Observation& observation, const fs::path& parent);

}  // namespace assay
