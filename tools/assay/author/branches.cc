#include "tools/assay/author/branches.h"

#include <algorithm>
#include <cctype>

#include "tools/assay/base/redact.h"

namespace assay {
namespace {

constexpr int kFetchTimeoutSeconds = 300;

// Empty when git fails.
std::string Ask(const Git& git, const Strings& arguments) {
  const Captured answer = git.Try(arguments);
  return answer.code == 0 ? std::string(Trim(answer.out)) : "";
}

std::string FindCommit(const Git& git, const std::string& revision) {
  return Ask(git, {"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"});
}

// The name of the main branch among the refs that start with `prefix`. Empty when there is none.
std::string MainBranch(const Git& git, const std::string& prefix) {
  const std::string declared = Ask(git, {"symbolic-ref", "--quiet", prefix + "HEAD"});
  for (const std::string& ref : {declared, prefix + "main", prefix + "master"}) {
    if (ref.starts_with(prefix) && !FindCommit(git, ref).empty()) {
      return ref.substr(prefix.size());
    }
  }
  return "";
}

std::string LowerCase(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return lower;
}

// Empty in a repository that has no remote.
std::string BaseRemote(const Git& git, const PullRequest& pull) {
  const std::string listed = git.Run({"remote"});
  Strings remotes;
  for (const std::string_view name : Split(listed, '\n')) {
    if (IsUrlOf(Ask(git, {"config", fmt::format("remote.{}.url", name)}), pull.repository)) {
      return std::string(name);
    }
    remotes.emplace_back(name);
  }
  // A mirror or a renamed repository has another URL. A fork's own copy of the base may be old, or hold the change.
  if (Has(remotes, "upstream")) {
    return "upstream";
  }
  if (pull.from_fork) {
    throw Refused(
        fmt::format("no remote here is {}, which has the base of {}; add it with `git remote add upstream URL`, "
                    "or name the base with --base",
                    pull.repository.empty() ? "the repository" : Printable(pull.repository), pull.Title()));
  }
  return remotes.empty() ? "" : Has(remotes, "origin") ? "origin" : remotes.front();
}

// Returns why it failed, or an empty text.
std::string Fetch(const Git& git, const std::string& remote, const std::string& refspec) {
  Call call{.argv = {"git", "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", remote, refspec},
            .cwd = git.folder(),
            .timeout_s = kFetchTimeoutSeconds};
  ClearGitLocation(call.env);
  // A helper is in a process group of its own, where a prompt on the terminal would stop it for good.
  call.env["GIT_TERMINAL_PROMPT"] = "0";
  call.env["SSH_ASKPASS_REQUIRE"] = "force";
  call.env.try_emplace("SSH_ASKPASS", "false");
  const Captured ran = Capture(call);
  if (ran.code == 0) {
    return "";
  }
  return fmt::format("git fetch {} failed: {}", remote,
                     Printable(Cut(Redactor(call.env).All(std::string(Trim(ran.err))), 300)));
}

}  // namespace

std::optional<std::string> DefaultBase(const Git& git) {
  const std::string current = Ask(git, {"symbolic-ref", "--quiet", "HEAD"});
  if (current.empty() || FindCommit(git, "HEAD").empty()) {
    return std::nullopt;
  }
  for (const std::string remote : {"upstream/", "origin/", ""}) {
    const std::string branch = MainBranch(git, remote.empty() ? "refs/heads/" : "refs/remotes/" + remote);
    if (!branch.empty()) {
      return current == "refs/heads/" + branch ? std::nullopt : std::optional(remote + branch);
    }
  }
  return std::nullopt;
}

bool IsUrlOf(std::string_view url, std::string_view repository) {
  std::string path = LowerCase(Trim(url, "/"));
  if (path.ends_with(".git")) {
    path.resize(path.size() - std::string_view(".git").size());
  }
  const std::string name = LowerCase(repository);
  return !name.empty() && (path.ends_with("/" + name) || path.ends_with(":" + name));
}

std::string FetchBase(const Git& git, const PullRequest& pull, const Progress& remark) {
  if (pull.base_branch.empty()) {
    const std::optional<std::string> base = DefaultBase(git);
    if (!base) {
      throw Refused(fmt::format("gh does not say what the base of {} is; name it with --base", pull.Title()));
    }
    return git.Commit(*base);
  }
  const std::string branch = "refs/heads/" + pull.base_branch;
  const std::string remote = BaseRemote(git, pull);
  if (remote.empty()) {
    return git.Commit(branch);
  }
  const std::string name = remote + "/" + pull.base_branch;
  const std::string problem = Fetch(git, remote, fmt::format("+{}:refs/remotes/{}", branch, name));
  std::string commit = FindCommit(git, "refs/remotes/" + name);
  if (commit.empty()) {
    throw Refused(
        fmt::format("the base {} is not here, and {}; fetch it, or name the base with --base", name, problem));
  }
  if (!problem.empty()) {
    remark(fmt::format("note: the base is {} as it was last fetched, because {}", name, problem));
  }
  return commit;
}

std::string PushedHead(const Git& git, const PullRequest& pull) {
  if (pull.head_commit.empty()) {
    const std::string pushed = FindCommit(git, "@{push}");
    return pushed.empty() ? git.Commit("HEAD") : pushed;
  }
  std::string commit = FindCommit(git, pull.head_commit);
  if (commit.empty()) {
    throw Refused(fmt::format("the head of {} is {}, which is not here; pull it first", pull.Title(),
                              Printable(pull.head_commit.substr(0, 12))));
  }
  return commit;
}

}  // namespace assay
