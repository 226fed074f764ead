// Tells whether one gate's build has spoiled what another's made, as when both fill one folder with different flags.
//
// It remembers which build last wrote each file. A build that only adds files and replaces its own leaves the others as
// good as they were. It looks at the files of the tree that are no sources, at build folders elsewhere, at the outside
// paths that the gates name, and at the places where the programs on the PATH install things.
#pragma once

#include "tools/assay/sandbox/execute.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

class ProductOwners {
 public:
  ProductOwners(const Workspace& workspace, const Snapshot& snapshot, const Gates& gates, const Place& place);

  // Call after each build, with its BuildIdentity. Returns whether it changed or removed a file that it was not the
  // last to write.
  bool NoteBuild(const std::string& build);
  void Save() const;

 private:
  using Listing = std::map<std::string, std::string>;  // From an absolute path to the text of its stat.
  struct Product {
    std::string build, stat;
    std::string hash;  // Empty for a large file.
  };

  Listing List() const;
  bool IsOwnedBy(const std::string& build, const std::string& path, const std::string& stat) const;

  const Workspace& workspace_;
  const Snapshot& snapshot_;
  const Gates gates_;
  const Place place_;
  std::set<fs::path> outside_;  // Files, and folders of which the first level is listed.
  std::map<std::string, Product> products_;
  Listing last_;
};

}  // namespace assay
