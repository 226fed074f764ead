// A clone of the user's repository under .assay/scratch, which is moved from commit to commit and kept for next time.
//
// It borrows the objects of the user's repository and of its submodules, and only reads there. It has no remote and
// runs no hook. The project in it has a state folder of its own, so builds stay incremental, and no result of an old
// commit reaches the user's store.
#pragma once

#include <map>
#include <set>

#include "tools/assay/sandbox/slot.h"
#include "tools/assay/tree/workspace.h"

namespace assay::bisect {

class Clone {
 public:
  // Takes the one of this name, or a numbered sibling while another assay has it. `lent` are paths from the project's
  // root, which a commit that lacks them gets as links into the user's tree.
  Clone(const Workspace& user, const std::string& name, Strings lent);

  // The project's, which may be a folder of the repository.
  const fs::path& root() const { return root_; }
  // In the project's state, where a run's own reports count as no input.
  fs::path LogFolder() const { return root_ / kStateFolder / "bisect"; }

  // Leaves just that commit's files and the links. Throws NotMeasured when git cannot, or the project is not in it.
  void MoveTo(const std::string& commit);

 private:
  void FindObjects(const Git& git);
  void Prepare(const fs::path& folder, const Git& git);
  void CheckOut(const fs::path& folder, const std::string& commit);
  void Lend(const std::string& path) const;

  const Workspace& user_;
  const Strings lent_;
  const Slot slot_;
  const std::string prefix_;  // Of the project in the repository: empty, or with a slash at its end.
  const fs::path root_;
  const std::string object_format_;
  std::map<std::string, std::string> settings_;
  std::string alternates_, shallow_;  // As git's files of those names have them.
  std::set<fs::path> prepared_;
};

}  // namespace assay::bisect
