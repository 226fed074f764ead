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

  // Call after each gate's build. Returns whether it changed or removed a file that it was not the last to write.
  bool NoteBuild(const Gate& gate);
  void Save() const;

 private:
  using Listing = std::map<std::string, std::string>;  // From an absolute path to the text of its stat.
  struct Product {
    std::string build;  // Empty when several builds write it.
    std::string stat;
    std::string hash;  // Empty for a large file.
  };

  // What a folder held, apart from sources, when it had this stat.
  struct Folder {
    FileStat stat;
    Strings names;
  };

  Listing List();
  void AddProductsBelow(const fs::path& folder, std::int64_t now_ns, Listing& listing);
  bool IsOwnedBy(const std::string& build, const std::string& path, const std::string& stat) const;

  const Workspace& workspace_;
  const Snapshot& snapshot_;
  const Place place_;
  std::set<fs::path> build_folders_;  // Those outside the root.
  NameSet install_folders_;
  std::set<fs::path> named_;  // Outside files, and folders of which the first level is listed.
  std::map<std::string, Folder> folders_;
  std::map<std::string, Product> products_;
  Listing last_;
};

}  // namespace assay
