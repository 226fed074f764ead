// Content as git would store it: a sorted list of paths, each with its mode and blob id.
#pragma once

#include "tools/assay/base/text.h"

namespace assay {

inline constexpr std::uint32_t kModeFile = 0100644;
inline constexpr std::uint32_t kModeExecutable = 0100755;
inline constexpr std::uint32_t kModeLink = 0120000;
inline constexpr std::uint32_t kModeSubmodule = 0160000;

// assay's own files at the root, which are part of no tree.
inline constexpr const char* kStateFolder = ".assay";
inline constexpr const char* kManifestName = "assay.manifest";
bool IsOwnPath(std::string_view path);

struct Entry {
  std::string path;
  std::uint32_t mode = kModeFile;
  std::string id;  // A submodule's is its commit.

  bool operator==(const Entry&) const = default;
  bool submodule() const { return mode == kModeSubmodule; }
};

using Tree = std::vector<Entry>;  // Sorted by path, byte by byte.

void SortTree(Tree& tree);
const Entry* FindEntry(const Tree& tree, std::string_view path);

// Appends "MODE ID\tPATH\0". Digests cover this form, and trees are stored in it, so it is fixed.
void AppendEntry(std::string& out, const Entry& entry);
std::string SerializeTree(const Tree& tree);

// Reads that form, and the lines of `git ls-tree -z` and `git ls-files -s -z`.
Entry ParseEntry(std::string_view line);
Tree ParseTree(std::string_view text);

std::string TreeId(const Tree& tree);

// The entries that are in one tree only or differ: as they are in `after`, or in `before` for a removed one.
Tree Differences(const Tree& before, const Tree& after);

}  // namespace assay
