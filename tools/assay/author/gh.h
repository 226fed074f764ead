// A pull request on GitHub, read and edited through the user's own `gh` and its login.
#pragma once

#include "tools/assay/base/files.h"

namespace assay {

inline constexpr std::size_t kMaxBodyCharacters = 65'536;

// Any field but the body is empty if gh does not give it.
struct PullRequest {
  std::string number, state, body;
  std::string host, repository;  // Of the base; the second as OWNER/NAME.
  std::string base_branch, head_commit;
  bool from_fork = false;

  std::string Title() const { return number.empty() ? "the pull request" : "pull request #" + number; }
};

// From what `gh pr view --json` prints. Refuses an answer without a body, which must not pass for an empty one.
PullRequest ParsePullRequest(std::string_view json);

// As GitHub counts them.
std::size_t CountCharacters(std::string_view text);

// Each call throws Refused with the cause when gh is absent, is not logged in or fails.
class Gh {
 public:
  // gh runs in `root`, and is handed files under `scratch`.
  Gh(fs::path root, fs::path scratch) : root_(std::move(root)), scratch_(std::move(scratch)) {}

  // `which` is a number, a URL or a branch, and empty for the current branch. Refuses one that is not open.
  PullRequest View(const std::string& which) const;

  // The texts of its reviews and comments.
  Strings Comments(const PullRequest& pull) const;

  void SetBody(const PullRequest& pull, const std::string& body) const;

 private:
  fs::path root_, scratch_;
};

}  // namespace assay
