#include "tools/assay/tree/workspace.h"

#include <future>

#include "tools/assay/tree/manifest.h"
#include "tools/assay/tree/own_logs.h"

namespace assay {
namespace {

// A project in a folder of a larger repository has that history. A copy that was merely put inside one has none.
bool HasHistory(const fs::path& root) {
  const Git git(root);
  // Some ways of copying leave a new repository behind, which has no history either.
  if (Stat(root / kManifestName) && git.Try({"rev-parse", "--verify", "HEAD:./"}).code != 0) {
    return false;
  }
  if (!Stat(root / ".git")) {
    return git.Try({"ls-files", "--error-unmatch", "."}).code == 0;
  }
  if (Stat(root / ".git/HEAD")) {
    return true;
  }
  return git.Try({"rev-parse", "--git-dir"}).code == 0;  // A copied worktree's .git file leads nowhere.
}

struct Head {
  std::string commit;  // Empty on a branch that has none yet.
  std::string tree_id;
};

// Listing a commit's files takes a second process, so the latest answer is kept, after a hash of the question.
std::string TreeIdOf(const Git& git, const std::string& commit, const NameSet& left_out, const fs::path& cache) {
  Strings question = {git.folder(), commit};
  question.insert(question.end(), left_out.begin(), left_out.end());
  const std::string key = Sha256(Join(question, {"\0", 1}));
  if (const std::string kept = ReadIfPresent(cache); kept.starts_with(key) && kept.size() == 2 * key.size()) {
    return kept.substr(key.size());
  }
  Tree tree = git.TreeOf(commit);
  std::erase_if(tree, [&](const Entry& entry) { return left_out.contains(entry.path); });
  std::string id = TreeId(tree);
  WriteAtomic(cache, key + id);
  return id;
}

Head ReadHead(const Git& git, const NameSet& left_out, const fs::path& state) {
  const Captured found = git.Try({"rev-parse", "--verify", "--quiet", "HEAD^{commit}"});
  if (found.code != 0) {
    return {};
  }
  const std::string commit(Trim(found.out));
  return {commit, TreeIdOf(git, commit, left_out, state / "head")};
}

// Content is compared, so the answer holds whatever the index says, and even if HEAD moved while files were read.
void NameCommit(const Head& head, Snapshot& snapshot) {
  snapshot.commit = head.commit;
  snapshot.uncommitted = !head.commit.empty() && (snapshot.uncommitted || TreeId(snapshot.tree) != head.tree_id);
}

}  // namespace

std::optional<fs::path> FindRoot() {
  for (fs::path folder = fs::current_path();; folder = folder.parent_path()) {
    if (Lstat(folder / kConfigName)) {
      return folder;
    }
    if (Stat(folder / ".git") || folder == folder.root_path()) {
      return std::nullopt;
    }
  }
}

bool IsOwnWriting(std::string_view bytes) {
  return bytes.empty() || bytes.starts_with("{\"kind\":\"") || Contains(bytes, "<!-- assay-evidence ") ||
         bytes.starts_with("assay manifest ") ||
         bytes.starts_with("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"assay\" ");
}

Git ProjectGit() {
  if (const std::optional<fs::path> root = FindRoot()) {
    return Git(*root);
  }
  const Captured top = Git(".").Try({"rev-parse", "--show-toplevel"});
  return Git(top.code == 0 ? fs::path(Trim(top.out, "\n")) : fs::current_path());
}

Workspace Workspace::Open() {
  const std::optional<fs::path> root = FindRoot();
  if (!root) {
    throw Refused(fmt::format("no {} here or above; `assay init` writes one", kConfigName));
  }
  const fs::path file = *root / kConfigName;
  return {*root, ParseConfig(ReadText(file, kMaxConfigBytes), fs::proximate(file))};
}

Workspace::Workspace(const fs::path& root, Config config)
    : Workspace(root, std::move(config), HasHistory(root) ? Origin::kRepository : Origin::kCopy) {}

Workspace::Workspace(const fs::path& root, Config config, Origin origin)
    : root_(root), state_(root / kStateFolder), config_(std::move(config)), origin_(origin) {}

Workspace Workspace::Mirror(const fs::path& root, Config config) { return {root, std::move(config), Origin::kMirror}; }

const fs::path& Workspace::state() const {
  if (state_made_) {
    return state_;
  }
  if (!Stat(state_ / ".gitignore")) {
    WriteAtomic(state_ / ".gitignore", "*\n");
  }
  state_made_ = true;
  return state_;
}

const Git& Workspace::git() const {
  if (git_) {
    return *git_;
  }
  if (history()) {
    return git_.emplace(root_);
  }
  const fs::path empty = state() / "empty.git";
  if (!Stat(empty / "HEAD") || !Stat(empty / "refs") || !Stat(empty / "objects")) {  // Copying drops empty folders.
    fs::create_directories(empty / "objects");
    fs::create_directories(empty / "refs");
    WriteAtomic(empty / "HEAD", "ref: refs/heads/none\n");
  }
  return git_.emplace(Git(root_).With("GIT_DIR", empty).With("GIT_WORK_TREE", root_));
}

Strings Workspace::Unignored(const Strings& paths) const {
  if (paths.empty() || origin_ == Origin::kMirror) {
    return {};
  }
  // A leading colon would be a pathspec's magic. git needs the slash only for a folder that is not on disk.
  const auto for_git = [this](const std::string& path) {
    const std::string bare(Trim(path, "/"));
    return "./" + (path.ends_with('/') && !Lstat(root_ / bare) ? path : bare);
  };
  std::string asked;
  for (const std::string& path : paths) {
    asked += for_git(path) + '\0';
  }
  Git checker = git().With("GIT_FLUSH", "0");
  for (const char* mode : {"LITERAL", "GLOB", "NOGLOB", "ICASE"}) {  // check-ignore refuses to work in any of these.
    checker = checker.With(fmt::format("GIT_{}_PATHSPECS", mode), "0");
  }
  const Captured answer = checker.Try({"check-ignore", "-z", "--no-index", "--stdin"}, asked);
  if (answer.code > 1) {
    throw NotMeasured("git cannot tell which new files it ignores: " + Printable(Cut(Trim(answer.err), 500)));
  }
  const std::vector<std::string_view> listed = Split(answer.out, '\0');
  const std::set<std::string_view> ignored(listed.begin(), listed.end());
  Strings kept = paths;
  std::erase_if(kept, [&](const std::string& path) { return ignored.contains(for_git(path)); });
  return kept;
}

std::optional<std::string> Workspace::PathOf(const fs::path& file) const {
  std::error_code unnamed;  // Such as /dev/stdout on a pipe.
  return Within(root_, fs::weakly_canonical(fs::absolute(file), unnamed));
}

void Workspace::NoteWritten(const fs::path& file) const {
  const std::optional<std::string> path = PathOf(file);
  if (!path || Has(Noted("written"), *path)) {
    return;
  }
  const bool foreign = fs::is_regular_file(file) && !IsOwnWriting(ReadFile(file));
  if (foreign && git().Try({"--literal-pathspecs", "ls-files", "--error-unmatch", "--", *path}).code == 0) {
    throw Refused(fmt::format("{} is a tracked file that assay did not write; name another", file.string()));
  }
  Append(state() / "written", *path + '\0');
}

Strings Workspace::Noted(const char* list) const {
  const std::string text = ReadIfPresent(state() / list);
  const std::vector<std::string_view> paths = Split(text, '\0');
  return {paths.begin(), paths.end()};
}

void Workspace::NoteCreated(const Strings& paths) const {
  if (paths.empty()) {
    return;
  }
  if (!noted_as_created_) {
    const Strings noted = Created();
    noted_as_created_.emplace(noted.begin(), noted.end());
  }
  std::string text;
  for (const std::string& path : paths) {
    if (noted_as_created_->insert(path).second) {
      text += path + '\0';
    }
  }
  if (!text.empty()) {
    Append(state() / "created", text);
  }
}

Strings Workspace::Redirections() const {
  Strings paths;
  for (const std::string& file : OwnLogs()) {
    if (const std::optional<std::string> path = Within(root_, file)) {
      paths.push_back(*path);
    }
  }
  return paths;
}

Snapshot Workspace::Snap() const {
  NameSet written;
  for (const std::string& path : Noted("written")) {
    const std::optional<FileStat> stat = Lstat(root_ / path);
    if (stat && stat->regular() && IsOwnWriting(ReadFile(root_ / path))) {
      written.insert(path);
    }
  }
  const auto leave_out = [&](const std::string& path, bool tracked) {
    return written.contains(path) ||
           (!tracked && (config_.outputs.AnyMatches(path) || IsOwnLog(root_.native() + "/" + path)));
  };
  std::future<Head> head;
  if (history()) {
    head = std::async(std::launch::async, ReadHead, std::cref(git()), std::cref(written), state());
  }
  Snapshot snapshot = TakeSnapshot(git(), {state(), history(), leave_out});
  if (!history() && Stat(root_ / kManifestName)) {
    ApplyManifest(root_, state(), snapshot);
  }
  NameCommit(history() ? head.get() : Head(), snapshot);
  snapshot.written.assign(written.begin(), written.end());
  return snapshot;
}

std::optional<Config> ConfigAt(const Git& git, const std::string& commit) {
  const Tree found = ParseTree(git.Run({"ls-tree", "-z", commit, "--", kConfigName}));
  if (found.empty()) {
    return std::nullopt;
  }
  const std::string name = fmt::format("{}:{}", commit.substr(0, 12), kConfigName);
  const std::optional<std::string> text = git.Blobs({found.front().id}, kMaxConfigBytes).front();
  if (!text) {
    throw Refused(fmt::format("{} is larger than the limit of 1 MiB", name));
  }
  return ParseConfig(*text, name);
}

}  // namespace assay
