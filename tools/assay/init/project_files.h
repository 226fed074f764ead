// What `init` may know of a project: the files that git tracks or would add. Vendored code and the products of builds
// are set apart, so that another project's tests or kernels are not taken for this one's.
#pragma once

#include "tools/assay/tree/workspace.h"

namespace assay {

class ProjectFiles {
 public:
  explicit ProjectFiles(const Workspace& workspace);

  const fs::path& root() const { return root_; }

  // The project's own files. Patterns follow gitignore's rules.
  bool Has(std::string_view path) const { return own_.contains(path); }
  bool HasAny(const Strings& patterns) const { return !Matching(patterns).empty(); }
  Strings Matching(const Strings& patterns) const;
  bool HasCuda() const { return HasAny({"*.cu"}); }

  // The first 4 MiB of one of them, without a BOM or carriage returns. Empty for any other path.
  std::string Text(const std::string& path) const;

  // Whether the regular expression occurs in a file that matches.
  bool Mention(const Strings& patterns, const std::string& expression) const;

  // The vendored folders that hold a file that matches.
  NameSet VendoredFoldersWith(const Strings& patterns) const;

  // "build", unless the project keeps files of its own there.
  std::string BuildFolder() const;

  // Whether the user's own builds have left files that git would add.
  bool HasLeftovers(const std::string& pattern) const;

 private:
  fs::path root_;
  NameSet own_, vendored_, untracked_;
  bool tracks_build_ = false;
};

// The first group of each match.
Strings FindAll(const std::string& expression, std::string_view text);
bool Occurs(const std::string& expression, std::string_view text);

bool IsInstalled(const std::string& program);

}  // namespace assay
