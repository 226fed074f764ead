// The working tree as it is on disk, hashed as `git add` would. The index is asked which files are tracked, and never
// whether they changed.
#pragma once

#include "tools/assay/base/hash.h"
#include "tools/assay/tree/git.h"

namespace assay {

struct DiskFile {
  FileStat stat;
  std::string raw_id;  // The blob id of its bytes, before any conversion by git.
};

struct Snapshot {
  Algorithm algorithm = Algorithm::kSha1;
  Tree tree;
  std::string commit;                     // That is checked out. Empty where there is no history.
  bool uncommitted = false;               // The tree differs from that commit's.
  std::int64_t taken_ns = 0;              // By the clock of file times, before any file was read.
  std::map<std::string, DiskFile> files;  // Every file and link on disk, those inside submodules too.
  Strings untracked;                      // Empty in a copy with no history.
  Strings written;                        // Files of assay's own writing that were left out.

  // Entries whose id does not stand for what is on disk, each with the cause and its remedy. The entry itself may be
  // absent, when the manifest lists it and the copy lacks it.
  std::vector<std::pair<Entry, std::string>> problems;

  // The entry that holds a path of `files`: its own, or its submodule's.
  const Entry* Holder(std::string_view path) const;
};

struct SnapshotOptions {
  fs::path state;  // Where hashes are cached.
  bool history = true;
  std::function<bool(const std::string& path, bool tracked)> leave_out;
};

Snapshot TakeSnapshot(const Git& git, const SnapshotOptions& options);

}  // namespace assay
