#include "tools/assay/remote/listing.h"

#include "tools/assay/remote/wire.h"

namespace assay {

std::uint32_t DiskModeOf(const FileStat& stat) {
  if (stat.link()) {
    return kModeLink;
  }
  if (!stat.regular()) {
    return 0;
  }
  return stat.executable() ? kModeExecutable : kModeFile;
}

Listing ListingOf(const Snapshot& snapshot) {
  Listing listing;
  for (const Entry& entry : snapshot.tree) {
    listing.emplace_hint(listing.end(), entry.path, Listed{entry.mode, entry.id});
  }
  for (const auto& [path, file] : snapshot.files) {
    Listed& listed = listing[path];
    listed.disk_mode = DiskModeOf(file.stat);
    listed.disk_id = file.raw_id;
  }
  return listing;
}

ListingChanges ChangesBetween(const Listing& before, const Listing& after) {
  ListingChanges changes;
  for (const auto& [path, listed] : after) {
    const auto old = before.find(path);
    if (old == before.end() || old->second != listed) {
      changes[path] = listed;
    }
  }
  for (const auto& [path, listed] : before) {
    if (!after.contains(path)) {
      changes[path] = std::nullopt;
    }
  }
  return changes;
}

void Apply(const ListingChanges& changes, Listing& listing) {
  for (const auto& [path, listed] : changes) {
    if (listed) {
      listing[path] = *listed;
    } else {
      listing.erase(path);
    }
  }
}

KeptListing ReadListing(const fs::path& file) {
  const std::string bytes = ReadIfPresent(file);
  try {
    return {FromWire<Listing>(bytes), Sha256(bytes)};
  } catch (const NotMeasured&) {
    return {};
  }
}

void WriteListing(const fs::path& file, const Listing& listing) { WriteAtomic(file, ToWire(listing)); }

}  // namespace assay
