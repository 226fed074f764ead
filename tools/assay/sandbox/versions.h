// Says what a Dependency's file is like now. A dependency holds while that equals its version.
#pragma once

#include "tools/assay/observe/observation.h"
#include "tools/assay/sandbox/caches.h"
#include "tools/assay/sandbox/sources.h"
#include "tools/assay/store/run_key.h"

namespace assay {

inline constexpr const char* kAbsent = "-";

// The files and links whose content is among these dependencies.
Strings FilesRead(const std::vector<Dependency>& reads);

class Versions {
 public:
  // The sources and the place must outlive it.
  Versions(const Sources& sources, const Place& place, fs::path state)
      : sources_(sources), place_(place), state_(std::move(state)) {}

  const Sources& sources() const { return sources_; }
  const Place& place() const { return place_; }

  // Whether the general rules pass over this path: it is assay's own, a device, or a tool's private matter.
  bool PassesOver(const std::string& path) const;
  // Whether assay may remove what lies there: it is in a copy or a private cache, and no source.
  bool IsOurs(const std::string& path) const;

  // For the kinds that the file system answers. The content of a file that is no source goes by its stat.
  std::string Of(Dependency::Kind kind, const std::string& path) const;
  // The same, but the content of one of our own files goes by its bytes, so that it may be built again.
  std::string ByBytes(Dependency::Kind kind, const std::string& path) const;

  // What a run relied on, as it was when the run first met it.
  std::vector<Dependency> ReadsOf(const Observation& observation) const;

 private:
  std::string ContentAsItWas(const std::string& path, const FileStat& before) const;

  const Sources& sources_;
  const Place& place_;
  const fs::path state_;
  const std::string caches_ = CheckedCaches(place_) / "";
  const std::string own_folder_ = fs::canonical(state_) / "";
};

}  // namespace assay
