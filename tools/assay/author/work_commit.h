// The working tree as a commit, so that `verify`, which reads only git's objects, can judge uncommitted work unchanged.
// The new objects lie in a folder that goes with this object. The user's index, refs and objects stay as they are.
#pragma once

#include "tools/assay/evidence/evidence.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

class WorkCommit {
 public:
  // Reads the edited files now, so the user may go on editing. Both arguments must outlive this object.
  WorkCommit(const Workspace& workspace, const Snapshot& snapshot);

  // It sees the repository's objects and ours.
  const Git& git() const { return git_; }

  // The commit that `git add -A` would lead to, which is HEAD when there is nothing to add. Files that runs have
  // created are left out, unless one of the `stored` results had them as inputs.
  std::string For(const Evidence& stored) const;

  bool IsHead(const std::string& commit) const { return !parents_.empty() && parents_.front() == commit; }

 private:
  // What differs from HEAD, apart from the files that assay wrote.
  Tree EditsIn(const Tree& tree) const;
  void ResetIndex() const;
  void UpdateIndex(const Strings& flags, const std::string& input) const;

  const Workspace& workspace_;
  const Snapshot& snapshot_;
  const TempFolder folder_;
  const Git git_;
  Strings parents_;  // HEAD, and during a merge its other side.
  Tree committed_;
};

}  // namespace assay
