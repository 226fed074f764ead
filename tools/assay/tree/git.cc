#include "tools/assay/tree/git.h"

namespace assay {

void ClearGitLocation(Env& env) {
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"}) {
    env.erase(name);
  }
}

Git::Git(fs::path folder) : folder_(std::move(folder)), env_(CurrentEnv()) {
  ClearGitLocation(env_);
  env_["GIT_OPTIONAL_LOCKS"] = "0";
  env_["GIT_NO_REPLACE_OBJECTS"] = "1";
  env_["GIT_TERMINAL_PROMPT"] = "0";
  env_["LC_ALL"] = "C";
}

Git Git::With(const std::string& name, const std::string& value) const {
  Git git = *this;
  git.env_[name] = value;
  return git;
}

Captured Git::Try(const Strings& arguments, std::string input) const {
  // Caches of what changed are the kind of claim that is being checked.
  Strings argv = {"git", "-c", "core.fsmonitor=false", "-c", "core.untrackedCache=false"};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  return Capture({std::move(argv), folder_, env_, std::move(input)});
}

std::string Git::Run(const Strings& arguments, std::string input) const {
  Captured captured = Try(arguments, std::move(input));
  if (captured.code != 0) {
    throw Refused(fmt::format("git {} failed in {}: {}", arguments.front(), folder_.string(),
                              Printable(Cut(Trim(captured.err), 500))));
  }
  return std::move(captured.out);
}

std::string Git::Commit(const std::string& revision) const {
  const Captured found = Try({"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"});
  if (found.code != 0) {
    throw Refused(fmt::format("git has no commit '{}' here{}", Printable(revision),
                              found.err.empty() ? "; fetch it first" : ": " + Printable(Trim(found.err))));
  }
  return std::string(Trim(found.out));
}

std::optional<std::string> Git::MergeBase(const std::string& a, const std::string& b) const {
  const Captured found = Try({"merge-base", a, b});
  return found.code == 0 ? std::optional<std::string>(Trim(found.out)) : std::nullopt;
}

std::optional<std::string> Git::ForkPoint(const std::string& revision) const {
  Strings arguments = {"merge-base", Commit(revision), "HEAD"};
  const bool merging = Try({"rev-parse", "--verify", "--quiet", "MERGE_HEAD"}).code == 0;
  if (merging) {
    arguments.emplace_back("MERGE_HEAD");  // Its changes are in the working tree already.
  }
  const Captured found = Try(arguments);
  return found.code == 0 ? std::optional<std::string>(Trim(found.out)) : std::nullopt;
}

std::string Git::RequireForkPoint(const std::string& revision) const {
  if (const std::optional<std::string> fork = ForkPoint(revision)) {
    return *fork;
  }
  throw NotMeasured(fmt::format(
      "{} and HEAD have no common commit here, so the change is not known; fetch more history", Printable(revision)));
}

Tree Git::TreeOf(const std::string& commit) const {
  Tree tree = ParseTree(Run({"ls-tree", "-r", "-z", commit}));
  std::erase_if(tree, [](const Entry& entry) { return IsOwnPath(entry.path); });
  return tree;
}

Git::Change Git::Between(const std::string& before, const std::string& after) const {
  const std::string out =
      Run({"diff-tree", "-r", "-z", "--no-renames", "--relative", "--ignore-submodules=none", before, after});
  const std::vector<std::string_view> fields = Split(out, '\0');
  Change change;
  for (std::size_t i = 0; i + 1 < fields.size(); i += 2) {
    if (IsOwnPath(fields[i + 1])) {
      continue;
    }
    const std::vector<std::string_view> words = Split(fields[i].substr(1), ' ');  // Two modes, then two ids.
    for (const std::size_t side : {0, 1}) {
      const Entry entry = ParseEntry(fmt::format("{} {}\t{}", words.at(side), words.at(side + 2), fields[i + 1]));
      if (entry.mode != 0) {
        (side == 0 ? change.before : change.after).push_back(entry);
      }
    }
  }
  SortTree(change.before);
  SortTree(change.after);
  return change;
}

std::vector<std::optional<std::string>> Git::Blobs(const Strings& ids, std::size_t limit) const {
  std::vector<std::optional<std::string>> blobs(ids.size());
  if (ids.empty()) {
    return blobs;
  }
  const std::string sizes = Run({"cat-file", "--batch-check=%(objectsize)"}, Join(ids, "\n") + "\n");
  std::string wanted;
  std::vector<std::pair<std::size_t, std::size_t>> index_and_size;
  std::size_t index = 0;
  for (std::string_view line : Split(sizes, '\n')) {
    if (line.ends_with("missing")) {
      throw Refused(fmt::format("git lacks the blob {}; fetch it first", ids.at(index)));
    }
    if (const auto size = ConsumeNumber(line); size && static_cast<std::size_t>(*size) <= limit) {
      wanted += ids.at(index) + "\n";
      index_and_size.emplace_back(index, *size);
    }
    ++index;
  }
  const std::string all = Run({"cat-file", "--batch=%(objectsize)"}, wanted);
  std::size_t at = 0;
  for (const auto& [which, size] : index_and_size) {
    at = all.find('\n', at) + 1;
    blobs[which] = all.substr(at, size);
    at += size + 1;
  }
  return blobs;
}

}  // namespace assay
