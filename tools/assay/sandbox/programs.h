// The programs that a gate runs, and the build folders that they come from.
#pragma once

#include "tools/assay/sandbox/execute.h"
#include "tools/assay/tree/snapshot.h"

namespace assay {

// The executables that the command's words, `started` and the project's shell scripts among them name, without links.
std::vector<fs::path> NamedPrograms(const Gate& gate, const Place& place, const Strings& started = {});

// The nearest folder above the file that Ninja or CMake builds in, or else the project's CMake folder that makes it.
std::optional<fs::path> BuildFolderOf(const fs::path& file);

// Those of the named programs that are products of a build: in the root but in no snapshot, or in a build folder.
std::vector<fs::path> BuiltPrograms(const Gate& gate, const Place& place, const Snapshot& snapshot,
                                    const Strings& started = {});

// Each as "SHA256 PATH", with the path relative to the root where it lies inside.
Strings HashPrograms(const std::vector<fs::path>& programs, const fs::path& root, const fs::path& state);

// Whether the gate's command itself compiles.
bool CommandBuilds(const Gate& gate, const Place& place);

// The same, unless the gate's build is known to have done that work for it.
bool CommandBuildsUnaided(const Gate& gate, const Place& place);

// Whether the gate's build, command or runner shows that what it runs comes out of a build.
bool IsCompiled(const Gate& gate, const Place& place);

// The build folders outside the root that these gates name.
std::vector<fs::path> OutsideBuildFolders(const Gates& gates, const Place& place);

bool IsElf(const fs::path& file);

}  // namespace assay
