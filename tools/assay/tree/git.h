// git, run in one folder. Nothing here writes the user's index or refs.
#pragma once

#include "tools/assay/base/process.h"
#include "tools/assay/tree/tree.h"

namespace assay {

// Removes the variables by which a git hook points at its own repository.
void ClearGitLocation(Env& env);

class Git {
 public:
  explicit Git(fs::path folder);

  // The same, with a variable set.
  Git With(const std::string& name, const std::string& value) const;

  const fs::path& folder() const { return folder_; }

  Captured Try(const Strings& arguments, std::string input = {}) const;

  // Standard output. Throws Refused with git's own words when it fails.
  std::string Run(const Strings& arguments, std::string input = {}) const;

  // The id of a commit that a user named.
  std::string Commit(const std::string& revision) const;

  std::optional<std::string> MergeBase(const std::string& a, const std::string& b) const;

  // What --since and --base stand for: the commit at which the working tree's history left the one that a user named.
  // Nothing when the two have no common commit here, as in a shallow clone.
  std::optional<std::string> ForkPoint(const std::string& revision) const;
  // The same, but throws NotMeasured when there is none.
  std::string RequireForkPoint(const std::string& revision) const;

  // A commit's files under this folder.
  Tree TreeOf(const std::string& commit) const;

  // What differs between two commits under this folder, as it is on each side.
  struct Change {
    Tree before, after;
  };
  Change Between(const std::string& before, const std::string& after) const;

  // The content of each blob, or nothing for one of more than `limit` bytes.
  std::vector<std::optional<std::string>> Blobs(const Strings& ids, std::size_t limit) const;

 private:
  fs::path folder_;
  Env env_;
};

}  // namespace assay
