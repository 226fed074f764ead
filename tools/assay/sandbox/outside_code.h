// Catches a run that tested an installed copy of the project, or another checkout of it.
#pragma once

#include "tools/assay/sandbox/build_memory.h"

namespace assay {

// What a tree provides by name. Threads may share it.
class Provided {
 public:
  explicit Provided(const Sources& sources);

  // Of the names and of the tree's links. A new one could change the verdict on a run that read nothing new.
  const std::string& version() const { return version_; }

  std::multimap<std::string, std::string, std::less<>> libraries;  // By their names up to the first dot.
  std::multimap<std::string, std::string, std::less<>> packages;   // The folders that hold each top-level module.

 private:
  std::string version_;
};

// Throws NotMeasured, with both paths, when the run took a library, a program or a Python package from outside and the
// tree has another of that name. Returns the tree's files of which it took an equal copy. `lent` are the gate's
// `files`.
Strings RequireTheTreesCode(const Observation& observation, const Provided& provided, const BuildMemory& memory,
                            const std::vector<fs::path>& lent);

}  // namespace assay
