#include "tools/assay/author/work_commit.h"

#include <algorithm>
#include <vector>

#include "tools/assay/policy/collect.h"

namespace assay {
namespace {

Git WithOwnObjects(const Git& git, const fs::path& folder) {
  const fs::path objects = git.folder() / Trim(git.Run({"rev-parse", "--git-path", "objects"}), "\n");
  WriteAtomic(folder / "objects/info/alternates", objects.string() + "\n");
  Git own = git.With("GIT_OBJECT_DIRECTORY", folder / "objects").With("GIT_INDEX_FILE", folder / "index");
  for (const char* name : {"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"}) {
    own = own.With(name, "assay");
  }
  return own;
}

// With settings under which the index is one plain file that lists every path.
std::string RunOnIndex(const Git& git, const Strings& arguments, const std::string& input = {}) {
  Strings all;
  for (const char* setting : {"core.splitIndex", "core.sparseCheckout", "core.safecrlf", "core.ignoreStat"}) {
    all.insert(all.end(), {"-c", fmt::format("{}=false", setting)});
  }
  all.insert(all.end(), arguments.begin(), arguments.end());
  return std::string(Trim(git.Run(all, input)));
}

}  // namespace

WorkCommit::WorkCommit(const Workspace& workspace, const Snapshot& snapshot)
    : workspace_(workspace),
      snapshot_(snapshot),
      folder_(workspace.state()),
      git_(WithOwnObjects(workspace.git(), folder_.path())) {
  for (const char* name : {"HEAD", "MERGE_HEAD"}) {
    if (const Captured found = git_.Try({"rev-parse", "--verify", "--quiet", name}); found.code == 0) {
      parents_.emplace_back(Trim(found.out));
    }
  }
  if (!parents_.empty()) {
    committed_ = git_.TreeOf(parents_.front());
  }
  std::string files;
  for (const Entry& entry : EditsIn(snapshot.tree)) {
    if (snapshot.files.contains(entry.path)) {
      files += entry.path + '\0';
    }
  }
  if (!files.empty()) {
    ResetIndex();
    UpdateIndex({"--add", "--remove", "--replace", "--stdin"}, files);  // For the blobs that this writes.
  }
}

Tree WorkCommit::EditsIn(const Tree& tree) const {
  Tree edits = Differences(committed_, tree);
  std::erase_if(edits, [&](const Entry& entry) { return Has(snapshot_.written, entry.path); });
  return edits;
}

void WorkCommit::ResetIndex() const {
  RunOnIndex(git_, {"read-tree", parents_.empty() ? "--empty" : parents_.front()});
}

void WorkCommit::UpdateIndex(const Strings& flags, const std::string& input) const {
  Strings arguments = {"update-index", "-z"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  RunOnIndex(git_, arguments, input);
}

std::string WorkCommit::For(const Evidence& stored) const {
  const Tree before_runs = TreeBeforeRuns(workspace_, snapshot_);
  const auto was_created = [&](const std::string& path) {
    return FindEntry(before_runs, path) == nullptr && FindEntry(snapshot_.tree, path) != nullptr;
  };
  const Tree& tree =
      std::ranges::any_of(UntrackedInputs(stored, snapshot_), was_created) ? snapshot_.tree : before_runs;
  const Tree edits = EditsIn(tree);
  if (edits.empty() && parents_.size() == 1) {
    return parents_.front();
  }

  const std::string prefix(Trim(git_.Run({"rev-parse", "--show-prefix"}), "\n"));
  std::string removed, changed;
  for (const Entry& entry : edits) {
    if (FindEntry(tree, entry.path) == nullptr) {
      removed += entry.path + '\0';
    } else {
      AppendEntry(changed, {prefix + entry.path, entry.mode, entry.id});
    }
  }
  ResetIndex();
  UpdateIndex({"--force-remove", "--stdin"}, removed);
  UpdateIndex({"--index-info"}, changed);
  Strings arguments = {"commit-tree", "-m", "Uncommitted work", RunOnIndex(git_, {"write-tree", "--missing-ok"})};
  for (const std::string& parent : parents_) {
    arguments.insert(arguments.end(), {"-p", parent});
  }
  return std::string(Trim(git_.Run(arguments)));
}

}  // namespace assay
