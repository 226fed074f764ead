// A snapshot as it travels: for each path, what git would store and what is on disk. Both ends keep the last listing,
// so only its changes are sent.
#pragma once

#include "tools/assay/tree/snapshot.h"

namespace assay {

struct Listed {
  std::uint32_t mode = 0;  // 0 inside a submodule, which is one entry of the tree.
  std::string id;
  std::uint32_t disk_mode = 0;  // 0 when there is no such file to send.
  std::string disk_id;

  bool operator==(const Listed&) const = default;
  bool on_disk() const { return disk_mode != 0; }
};
void Carry(auto& wire, Listed& listed) {
  auto& [mode, id, disk_mode, disk_id] = listed;
  wire(mode, id, disk_mode, disk_id);
}

using Listing = std::map<std::string, Listed>;
using ListingChanges = std::map<std::string, std::optional<Listed>>;  // An empty value removes the path.

// One of the modes of tree.h, or 0 for what is neither a file nor a link.
std::uint32_t DiskModeOf(const FileStat& stat);

Listing ListingOf(const Snapshot& snapshot);
ListingChanges ChangesBetween(const Listing& before, const Listing& after);
void Apply(const ListingChanges& changes, Listing& listing);

// An absent or damaged file holds the empty listing.
struct KeptListing {
  Listing listing;
  std::string id;
};
KeptListing ReadListing(const fs::path& file);
void WriteListing(const fs::path& file, const Listing& listing);

}  // namespace assay
