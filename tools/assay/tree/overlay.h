// Files to lay over a copy of the working tree.
#pragma once

#include "tools/assay/tree/git.h"

namespace assay {

struct OverlayFile {
  std::uint32_t mode = kModeFile;
  std::string bytes;  // A link's target.
  bool operator==(const OverlayFile&) const = default;
};

// An empty value removes the file.
using Overlay = std::map<std::string, std::optional<OverlayFile>>;

// Nothing when the path is neither a file nor a link.
std::optional<OverlayFile> ReadOverlayFile(const fs::path& path);

// Replaces whatever is at the path with a new file.
void WriteOverlayFile(const fs::path& path, const OverlayFile& file);

// What turns the chosen paths of `tree` into those of a commit, as git would check them out, inside submodules too.
Overlay OverlayOfCommit(const Git& git, const std::string& commit, const Tree& tree,
                        const std::function<bool(const Entry&)>& chosen);

}  // namespace assay
