// The commits of this repository that stand for a pull request's base and head.
#pragma once

#include "tools/assay/author/gh.h"
#include "tools/assay/tree/git.h"

namespace assay {

// The branch that work here is most likely to be merged into, found without the network. Nothing on that branch itself
// and on a detached HEAD, where the base would hold the change and call every gate unaffected.
std::optional<std::string> DefaultBase(const Git& git);

// Whether a remote's URL, in any of git's forms, is that of the repository OWNER/NAME.
bool IsUrlOf(std::string_view url, std::string_view repository);

// The base's present commit, fetched from the remote that has the base's repository. If that fails, what was fetched
// earlier stands in, and `remark` hears of it.
std::string FetchBase(const Git& git, const PullRequest& pull, const Progress& remark);

// Refuses a head that is not here, since no block could be judged against it.
std::string PushedHead(const Git& git, const PullRequest& pull);

}  // namespace assay
