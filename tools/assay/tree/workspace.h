// A project on disk: its root, its config, its git and its state folder.
#pragma once

#include "tools/assay/config/config.h"
#include "tools/assay/tree/snapshot.h"

namespace assay {

// The nearest folder at or above the current one that has an assay.toml, without leaving the repository.
std::optional<fs::path> FindRoot();

// git in the project's root, for the commands that read commits alone and need no assay.toml on disk.
Git ProjectGit();

// Whether the bytes are records, an evidence block, a manifest or JUnit XML, as assay writes them.
bool IsOwnWriting(std::string_view bytes);

class Workspace {
 public:
  // Finds the root and reads its config, or refuses.
  static Workspace Open();
  Workspace(const fs::path& root, Config config);
  // Another machine's tree, as `--on` keeps it on this one. Nothing asks git about it, since the host may have none.
  static Workspace Mirror(const fs::path& root, Config config);

  const fs::path& root() const { return root_; }
  const Config& config() const { return config_; }
  bool history() const { return origin_ == Origin::kRepository; }

  // Made on first use, with a .gitignore that ignores it whole.
  const fs::path& state() const;

  // For a copy with no history, git with an empty repository of our own.
  const Git& git() const;

  // Those of the new paths that git would add; in a mirror, none. The path of a folder ends in a slash.
  Strings Unignored(const Strings& paths) const;

  // The path from the root of a file that the user named, if it lies inside.
  std::optional<std::string> PathOf(const fs::path& file) const;

  // Call before writing a file that --out names. It is no input while it holds assay's own writing.
  // Refuses a tracked file that holds anything else.
  void NoteWritten(const fs::path& file) const;

  // The files that our own output goes to, directly or through tee. Untracked ones are no inputs of this run.
  Strings Redirections() const;

  // The unignored files that any run here has created.
  Strings Created() const { return Noted("created"); }
  void NoteCreated(const Strings& paths) const;

  Snapshot Snap() const;

 private:
  enum class Origin { kRepository, kCopy, kMirror };
  Workspace(const fs::path& root, Config config, Origin origin);

  Strings Noted(const char* list) const;

  fs::path root_, state_;
  Config config_;
  Origin origin_;
  mutable bool state_made_ = false;
  mutable std::optional<Git> git_;
  mutable std::optional<NameSet> noted_as_created_;
};

// Nothing when the commit has no assay.toml.
std::optional<Config> ConfigAt(const Git& git, const std::string& commit);

}  // namespace assay
