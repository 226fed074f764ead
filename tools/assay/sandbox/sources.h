// The files that a build or a run is meant to see, which are the snapshot's with an overlay on top, and where they lie.
#pragma once

#include <memory>

#include "tools/assay/tree/overlay.h"
#include "tools/assay/tree/snapshot.h"

namespace assay {

// Threads may share it. The snapshot must outlive it.
class Sources {
 public:
  Sources(fs::path root, const Snapshot& snapshot,
          std::shared_ptr<const Overlay> overlay = std::make_shared<const Overlay>())
      : root_(std::move(root)), snapshot_(snapshot), overlay_(std::move(overlay)) {}

  const fs::path& root() const { return root_; }
  const Snapshot& snapshot() const { return snapshot_; }
  const Overlay& overlay() const { return *overlay_; }

  // An absolute path as a Dependency has it, and the reverse. The root itself is ".", and .assay counts as outside.
  std::string Shorten(const std::string& absolute) const;
  std::string Absolute(const std::string& path) const;

  // These take paths from the root.
  bool Has(const std::string& path) const;
  bool HasFolder(const std::string& path) const;
  std::string VersionOf(const std::string& path) const;
  std::string VersionOfNames(const std::string& folder) const;

  void ForEach(const std::function<void(const std::string& path, bool is_link)>& visit) const;
  // Of all the files together.
  std::string Version() const;

 private:
  const fs::path root_;
  const Snapshot& snapshot_;
  const std::shared_ptr<const Overlay> overlay_;
};

inline bool IsOutside(std::string_view path) { return path.starts_with('/'); }

}  // namespace assay
