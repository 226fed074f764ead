// Recognises a call of git whose answer is a list of the project's files or commits.
//
// Where the repository is absent or empty, that list is empty, and a check that goes through it passes. Calls that only
// stamp a version, such as `git describe`, are not of this kind.
#pragma once

#include "tools/assay/base/files.h"

namespace assay {

// `words` are its arguments. Returns the folder that it asks about, relative to its working folder.
std::optional<fs::path> FolderAskedAbout(const Strings& words);

// The nearest folder at or above this one that has a `.git`. Empty when there is none.
fs::path RepositoryAbove(fs::path folder);

}  // namespace assay
