// Names the tools behind a result, from the files that its build and its run were seen to use. Nothing is looked up on
// the PATH, since the compiler or the package that would be found there need not be the one that ran. A tool that
// cannot be described is no error. Threads may call all of these at once.
#pragma once

#include "tools/assay/base/files.h"

namespace assay {

// Whether a program of this file name is a compiler driver, or a cache that stands in for one.
bool IsCompiler(std::string_view program_name);

// Each compiler, CUDA library, Python and Python distribution as "NAME VERSION", sorted. `compilers` are the drivers
// that ran, and `loaded` the files that a run read; all paths are absolute and resolved. Wrappers (ccache, the rustup
// proxy, scripts) are left out. A compiler is asked for its version once, and the answer is kept under `state`.
Strings DescribeToolchain(const fs::path& state, const Strings& compilers, const Strings& loaded);

// "NAME REVISION", sorted, for each of FetchContent's source folders that holds one of these absolute paths. The
// revision is the git commit, the hash that a download was checked against, or else the archive's name.
Strings FetchedRevisions(const Strings& paths);

}  // namespace assay
