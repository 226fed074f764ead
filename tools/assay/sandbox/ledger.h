// What the tree held at the last build, to catch changes that a build tool cannot see.
//
// Build tools go by mtime, and `cp -p`, rsync and tar bring new content under an old one. Such a file is *hidden* while
// some product of a build is newer than its mtime and older than its arrival. Touching it, or removing the products,
// ends that.
#pragma once

#include "tools/assay/config/config.h"
#include "tools/assay/tree/workspace.h"

namespace assay {

// Make it under the build lock.
class Ledger {
 public:
  // `outside` are build folders that lie outside the root.
  Ledger(const Workspace& workspace, const Snapshot& snapshot, std::vector<fs::path> outside);

  // Throws NotMeasured, with the remedy, when an input of the gate is hidden.
  void RequireVisible(const Gate& gate) const;

  // After the build. Throws NotMeasured for a program that no build folder accounts for, if its recipe (the build
  // command and the build files) has changed and the program has not.
  void RequireRemade(const Gate& gate, const std::vector<fs::path>& programs);

  void NoteBuilt();

  // After the gates. What is made later than this was made behind assay's back.
  static void NoteEnded(const Workspace& workspace);

 private:
  struct Seen {
    std::string id, stat;
  };
  void FindHidden();
  bool IsHidden(const std::string& path, const Seen& seen, const NameSet& renamed);
  std::string RecipeOf(const Gate& gate);
  bool MadeBetween(std::int64_t from_ns, std::int64_t to_ns, bool copies_too);
  std::int64_t Stamp(const char* name) const;

  const Workspace& workspace_;
  const Snapshot& snapshot_;
  std::vector<fs::path> outside_;
  const std::int64_t built_ns_ = Stamp("built");
  const std::int64_t ended_ns_ = std::max(built_ns_, Stamp("ended"));
  std::optional<Tree> build_files_;
  std::map<std::string, Seen> seen_;  // Removed files stay, since their objects do.
  Strings hidden_;
  std::optional<std::vector<std::int64_t>> made_;
  std::vector<std::int64_t> made_here_;
  bool changed_ = false;
};

}  // namespace assay
