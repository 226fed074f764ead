#include "tools/assay/bisect/range.h"

#include <algorithm>
#include <map>
#include <utility>

namespace assay::bisect {
namespace {

struct Listed {
  std::string id, subject;
  Strings parents;
};

std::vector<Listed> List(const Git& git, const Strings& revisions) {
  Strings arguments = {"rev-list", "--format=%P%x09%s"};
  arguments.insert(arguments.end(), revisions.begin(), revisions.end());
  arguments.emplace_back("--");
  const std::string out = git.Run(arguments);
  std::vector<Listed> listed;
  for (std::string_view line : Split(out, '\n')) {
    if (Consume(line, "commit ")) {
      listed.push_back({std::string(line)});
    } else if (const std::size_t tab = line.find('\t'); tab != std::string_view::npos) {
      const std::vector<std::string_view> parents = Split(line.substr(0, tab), ' ');
      listed.back().parents.assign(parents.begin(), parents.end());
      listed.back().subject = Printable(Cut(line.substr(tab + 1), 200));
    }
  }
  return listed;
}

NameSet ForksOf(const std::vector<Listed>& candidates, const std::string& good) {
  NameSet forks;
  for (const Listed& commit : candidates) {
    forks.insert(commit.parents.begin(), commit.parents.end());
  }
  for (const Listed& commit : candidates) {
    forks.erase(commit.id);
  }
  forks.erase(good);
  return forks;
}

void RequireWholeHistory(const Git& git, const std::vector<Listed>& candidates) {
  const std::string cut_off = ReadIfPresent(GitPath(git, "shallow"));
  for (const Listed& commit : candidates) {
    if (commit.parents.empty() && Contains(cut_off, commit.id)) {
      throw Refused(fmt::format("this shallow clone lacks the history before {}; run `git fetch --unshallow`",
                                commit.id.substr(0, 12)));
    }
  }
}

Range Connect(const std::vector<Listed>& commits, std::size_t forks) {
  Strings ids, subjects;
  std::map<std::string, Index> indices;
  std::vector<Indices> parents(commits.size());
  for (Index index = 0; index < commits.size(); ++index) {
    const Listed& commit = commits[index];
    ids.push_back(commit.id);
    subjects.push_back(commit.subject);
    indices[commit.id] = index;
    for (const std::string& parent : index > forks ? commit.parents : Strings()) {
      parents[index].push_back(indices.at(parent));
    }
  }
  return {std::move(ids), std::move(subjects), Graph(std::move(parents), forks)};
}

}  // namespace

Index Range::IndexOf(const std::string& id) const { return std::ranges::find(ids, id) - ids.begin(); }

fs::path GitPath(const Git& git, const std::string& name) {
  return fs::absolute(git.folder() / Trim(git.Run({"rev-parse", "--git-path", name}), "\n"));
}

Range ReadRange(const Git& git, const std::string& good, const std::string& bad) {
  const std::string good_id = git.Commit(good), bad_id = git.Commit(bad);
  const std::string ends = Printable(fmt::format("--good {} and --bad {}", good, bad));
  if (good_id == bad_id) {
    throw Refused(ends + " are the same commit; uncommitted work is not bisected");
  }
  const std::vector<Listed> candidates = List(git, {"--topo-order", "--reverse", bad_id, "^" + good_id});
  if (candidates.empty()) {
    throw Refused(ends + " are the wrong way round: the bad commit is an ancestor of the good one");
  }
  RequireWholeHistory(git, candidates);
  if (!git.MergeBase(good_id, bad_id)) {
    throw Refused(ends + " have no common history here");
  }
  const NameSet forks = ForksOf(candidates, good_id);
  if (candidates.size() + forks.size() >= kMostCommits) {
    throw Refused(fmt::format("{} have {} commits between them, and the limit is {}; name a later --good", ends,
                              candidates.size() + forks.size(), kMostCommits - 1));
  }
  Strings older = {"--no-walk=unsorted", good_id};
  older.insert(older.end(), forks.begin(), forks.end());
  std::vector<Listed> commits = List(git, older);
  commits.insert(commits.end(), candidates.begin(), candidates.end());
  return Connect(commits, forks.size());
}

}  // namespace assay::bisect
