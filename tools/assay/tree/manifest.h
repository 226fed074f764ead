// The list that travels with a copy that has no history. Such a copy cannot know about autocrlf, LFS, submodules or
// force-added files; the list gives each file's id in the repository, beside a hash of the bytes that stand for it.
#pragma once

#include "tools/assay/tree/snapshot.h"

namespace assay {

// Text, one file a line, that ends with its own checksum.
std::string WriteManifest(const Snapshot& snapshot);

// Gives the copy's files their ids in the repository. A listed file that is absent or has other bytes is a problem; a
// file that is not listed stays as it was hashed. Refuses a damaged list.
void ApplyManifest(const fs::path& root, const fs::path& state, Snapshot& snapshot);

// '%', control characters and bytes past ASCII as %XX.
std::string EscapePath(std::string_view path);
std::string UnescapePath(std::string_view text);

}  // namespace assay
