#include "tools/assay/tree/snapshot.h"

#include <algorithm>

#include "tools/assay/tree/hash_cache.h"

namespace assay {
namespace {

constexpr std::string_view kLfsPointer = "version https://git-lfs.github.com/spec/v1";

struct Candidate {
  Entry indexed;  // With an empty id when it is untracked.
  FileStat stat;
  std::string raw_id, id;
  bool unfetched = false;
};

struct Settings {
  std::string text;  // Everything outside the tree that decides a blob id.
  Algorithm algorithm = Algorithm::kSha1;
  bool file_modes = true;
  bool links = true;
};

Settings ReadSettings(const Git& git) {
  Settings settings;
  settings.text =
      git.Try({"config", "-z", "--get-regexp",
               R"(^(core\.(autocrlf|eol|filemode|symlinks|attributesfile)$|filter\.|extensions\.objectformat))"})
          .out;
  for (std::string_view item : Split(settings.text, '\0')) {
    const bool off =
        item.ends_with("\nfalse") || item.ends_with("\nno") || item.ends_with("\noff") || item.ends_with("\n0");
    if (item.starts_with("core.filemode")) {
      settings.file_modes = !off;
    }
    if (item.starts_with("core.symlinks")) {
      settings.links = !off;
    }
    if (item == "extensions.objectformat\nsha256") {
      settings.algorithm = Algorithm::kSha256;
    }
  }
  settings.text += Stat(git.folder() / ".git/info/attributes").value_or(FileStat()).Text();
  return settings;
}

// Tracked files, and untracked ones that are not ignored, sorted and each once.
std::vector<Candidate> ListFiles(const Git& git) {
  std::vector<Candidate> listed;
  const std::string out = git.Run({"ls-files", "-z", "-t", "--stage", "--cached", "--others", "--exclude-standard"});
  for (std::string_view line : Split(out, '\0')) {
    if (Consume(line, "? ")) {
      const bool repository = line.ends_with('/');
      listed.push_back(
          {{std::string(line.substr(0, line.size() - (repository ? 1 : 0))), repository ? kModeSubmodule : kModeFile}});
    } else {
      listed.push_back({ParseEntry(line.substr(2))});
    }
  }
  const auto path = [](const Candidate& candidate) -> const std::string& { return candidate.indexed.path; };
  std::ranges::stable_sort(listed, {}, path);
  listed.erase(std::ranges::unique(listed, {}, path).begin(), listed.end());
  return listed;
}

// Blob ids after git's conversions, from an index of our own. It is seeded with the tracked entries, because whether
// git converts line ends depends on what a file had before.
void Convert(const Git& git, const fs::path& state, const std::vector<Candidate*>& files) {
  if (files.empty()) {
    return;
  }
  const TempFolder folder(state);
  const Git scratch = git.With("GIT_INDEX_FILE", folder.path() / "index");
  const std::string prefix(Trim(Stat(git.folder() / ".git") ? "" : git.Run({"rev-parse", "--show-prefix"}), "\n"));
  std::string seed, paths;
  for (const Candidate* file : files) {
    if (!file->indexed.id.empty()) {
      AppendEntry(seed, {prefix + file->indexed.path, kModeFile, file->indexed.id});
    }
    paths += file->indexed.path + '\0';
  }
  const auto update = [&](const Strings& arguments, const std::string& input) {
    Strings all = {"-c", "core.splitIndex=false", "-c",           "core.safecrlf=false",
                   "-c", "core.ignoreStat=false", "update-index", "-z"};
    all.insert(all.end(), arguments.begin(), arguments.end());
    if (!input.empty()) {
      scratch.Run(all, input);
    }
  };
  update({"--index-info"}, seed);
  update({"--add", "--remove", "--replace", "--info-only", "--stdin"}, paths);
  const Tree added = ParseTree(scratch.Run({"ls-files", "-z", "--stage"}));
  for (Candidate* file : files) {
    if (const Entry* entry = FindEntry(added, file->indexed.path)) {
      file->id = entry->id;
    }
  }
}

bool IsUnfetched(const Git& git, const Candidate& file) {
  if (!file.stat.regular() || file.stat.size < 100 || file.stat.size > 400) {
    return false;
  }
  if (!ReadFile(git.folder() / file.indexed.path).starts_with(kLfsPointer)) {
    return false;
  }
  return git.Run({"check-attr", "filter", "--", file.indexed.path}).ends_with(": lfs\n");
}

void HashFiles(const Git& git, const fs::path& state, Algorithm algorithm, HashCache& cache,
               const std::vector<Candidate*>& files) {
  std::vector<Candidate*> hashed, to_convert;
  for (Candidate* file : files) {
    if (const std::string* known = cache.Find(file->indexed.path, file->stat)) {
      const std::vector<std::string_view> parts = Split(*known, ' ');
      file->id = file->raw_id = parts.at(0);
      file->unfetched = parts.at(1) == "lfs";
      if (parts.size() > 2) {
        file->id = parts[2];
      }
      continue;
    }
    file->id = file->raw_id = BlobIdOfFile(algorithm, git.folder() / file->indexed.path, file->stat);
    file->unfetched = IsUnfetched(git, *file);
    hashed.push_back(file);
    if (file->stat.regular() && file->raw_id != file->indexed.id) {
      to_convert.push_back(file);
    }
  }
  Convert(git, state, to_convert);
  for (const Candidate* file : hashed) {
    cache.Store(file->indexed.path, file->stat,
                file->raw_id + (file->unfetched ? " lfs" : " -") + (file->id == file->raw_id ? "" : " " + file->id));
  }
  cache.Save(true);
}

std::uint32_t ModeOf(const Candidate& file, const Settings& settings) {
  if (file.stat.link() || (!settings.links && file.indexed.mode == kModeLink)) {
    return kModeLink;
  }
  const bool executable = settings.file_modes ? file.stat.executable() : file.indexed.mode == kModeExecutable;
  return executable ? kModeExecutable : kModeFile;
}

void AddSubmodule(const Git& git, const SnapshotOptions& options, Entry entry, Snapshot& snapshot) {
  const Git inside(git.folder() / entry.path);
  std::string problem;
  const Captured head = Stat(inside.folder() / ".git") ? inside.Try({"rev-parse", "--verify", "HEAD"}) : Captured{1};
  if (head.code != 0) {
    problem =
        fmt::format("the submodule {} is not checked out; run `git submodule update --init`, or ignore it", entry.path);
  } else {
    entry.id = Trim(head.out);
    Snapshot nested = TakeSnapshot(inside, {options.state});
    if (const Tree edits = Differences(inside.TreeOf(entry.id), nested.tree); !edits.empty()) {
      problem = fmt::format("the submodule {} is dirty ({}); commit or undo that", entry.path, edits.front().path);
    } else if (!nested.problems.empty()) {
      problem = fmt::format("in the submodule {}, {}", entry.path, nested.problems.front().second);
    }
    for (auto& [path, file] : nested.files) {
      snapshot.files.emplace(entry.path + "/" + path, std::move(file));
    }
  }
  if (!problem.empty()) {
    snapshot.problems.emplace_back(entry, problem);
  }
  snapshot.tree.push_back(std::move(entry));
}

}  // namespace

const Entry* Snapshot::Holder(std::string_view path) const {
  for (std::size_t end = path.size(); end != std::string_view::npos && end > 0; end = path.rfind('/', end - 1)) {
    if (const Entry* entry = FindEntry(tree, path.substr(0, end))) {
      return entry;
    }
  }
  return nullptr;
}

Snapshot TakeSnapshot(const Git& git, const SnapshotOptions& options) {
  Settings settings = ReadSettings(git);
  std::vector<Candidate> listed = ListFiles(git);
  for (const Candidate& file : listed) {
    if (!file.indexed.path.ends_with(".gitattributes")) {
      continue;
    }
    settings.text += file.indexed.path + Stat(git.folder() / file.indexed.path).value_or(FileStat()).Text();
  }
  HashCache cache(options.state / ("blobs-" + Sha256(git.folder().native()).substr(0, 16)), Sha256(settings.text));

  Snapshot snapshot{.algorithm = settings.algorithm, .taken_ns = FileTimeNow(options.state)};
  std::vector<Candidate*> files;
  Strings links;  // The index may still list files under what is now a link to a folder.
  for (Candidate& file : listed) {
    const std::string& path = file.indexed.path;
    const bool tracked = !file.indexed.id.empty();
    if (IsOwnPath(path) || (options.leave_out && options.leave_out(path, tracked))) {
      continue;
    }
    const std::optional<FileStat> stat = Lstat(git.folder().native() + "/" + path);
    if (!stat || std::ranges::any_of(links, [&](const std::string& link) { return path.starts_with(link); })) {
      continue;
    }
    file.stat = *stat;
    if (stat->link() && !tracked) {
      links.push_back(path + "/");
    }
    if (stat->folder() && file.indexed.submodule()) {
      AddSubmodule(git, options, file.indexed, snapshot);
    } else if (stat->regular() || stat->link()) {
      files.push_back(&file);
    } else {
      continue;
    }
    if (!tracked && options.history) {
      snapshot.untracked.push_back(path);
    }
  }
  HashFiles(git, options.state, settings.algorithm, cache, files);

  for (const Candidate* file : files) {
    const Entry& entry = snapshot.tree.emplace_back(Entry{file->indexed.path, ModeOf(*file, settings), file->id});
    snapshot.files.emplace_hint(snapshot.files.end(), entry.path, DiskFile{file->stat, file->raw_id});
    if (file->unfetched) {
      snapshot.problems.emplace_back(entry,
                                     fmt::format("{} is an unfetched Git LFS pointer; run `git lfs pull`", entry.path));
    }
  }
  SortTree(snapshot.tree);
  return snapshot;
}

}  // namespace assay
