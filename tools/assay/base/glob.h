// Path patterns with gitignore's rules.
#pragma once

#include "tools/assay/base/text.h"

namespace assay {

// `*`, `?`, `[a-z]` and `\` over one name, in which a slash is a character like any other.
bool MatchName(std::string_view pattern, std::string_view name);

// The pattern that matches exactly this path from the root.
std::string LiteralPattern(std::string_view path);

// The files that a shell pattern names from `folder`.
Strings Expand(const std::string& folder, const std::string& pattern);

// A list of patterns, read as the lines of a .gitignore at the root are: the last match decides, `!` negates, and a
// folder that matches brings everything in it. It remembers the last folder, so give each thread its own copy.
class Globs {
 public:
  Globs() = default;
  explicit Globs(const Strings& patterns);

  bool Matches(std::string_view path, bool is_folder = false) const;

  // The same answer without the memory of the last folder, so that threads may share the list.
  bool MatchesAfresh(std::string_view path, bool is_folder = false) const;

  // Whether a path inside `folder` could match. It errs towards yes.
  bool MayMatchInside(std::string_view folder) const;

  // Whether any path inside `folder` would match, whatever its name. It errs towards no.
  bool MatchesAllInside(std::string_view folder) const;

 private:
  struct Pattern {
    Strings segments;
    std::string literal_start;
    bool negated = false;
    bool anchored = false;
    bool folders_only = false;
  };
  bool LastMatchIsPositive(std::string_view path, bool is_folder) const;
  bool TakesFolderAbove(std::string_view path) const;

  std::vector<Pattern> patterns_;
  mutable std::string last_folder_;
  mutable bool last_folder_matched_ = false;
};

}  // namespace assay
