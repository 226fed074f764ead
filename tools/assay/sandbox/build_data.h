// What Ninja, or the Makefiles that CMake writes, record of a build. Paths are absolute or relative to the build
// folder.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "tools/assay/base/files.h"

namespace assay {

using Prerequisites = std::map<std::string, Strings>;

// An entry of the folder's CMakeCache.txt; empty when there is none.
std::string CacheEntry(const fs::path& folder, const std::string& name);

class BuildData {
 public:
  // For a folder that BuildFolderOf found.
  static std::unique_ptr<BuildData> Open(const fs::path& folder, const fs::path& program);
  virtual ~BuildData() = default;

  // The rules that lead to those of `files` that the build makes. One that it made once and no longer does goes to
  // `dead`.
  virtual Prerequisites Rules(const Strings& files, Strings& dead) = 0;

  // What the compiler read for each object.
  virtual Prerequisites Headers(const std::set<std::string>& objects) = 0;

  virtual Strings ConfiguredFrom() = 0;

  // Something on the way to these files whose command has changed since it was made, where mtimes would not show that.
  virtual std::optional<std::string> Outdated(const Strings& /*files*/) { return std::nullopt; }
};

}  // namespace assay
