#include "tools/assay/tree/snapshot.h"

#include <algorithm>
#include <future>

#include "tools/assay/tree/hash_cache.h"

namespace assay {
namespace {

constexpr std::string_view kLfsPointer = "version https://git-lfs.github.com/spec/v1";

struct Candidate {
  Entry indexed;        // With an empty id when it is untracked.
  bool sparse = false;  // git has been told not to check it out.
  FileStat stat;
  std::string raw_id, id;
  bool unfetched = false;

  bool tracked() const { return !indexed.id.empty(); }
  bool on_disk() const { return stat.regular() || stat.link() || (stat.folder() && indexed.submodule()); }
  bool is_content() const { return on_disk() || sparse; }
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
    const bool off = Has({"false", "no", "off", "0"}, item.substr(item.find('\n') + 1));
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
  const std::string out = git.Run({"ls-files", "-z", "-t", "--stage", "--cached", "--others", "--exclude-standard"});
  std::vector<Candidate> listed;
  for (std::string_view line : Split(out, '\0')) {
    if (!Consume(line, "? ")) {
      listed.push_back({ParseEntry(line.substr(2)), line.starts_with('S')});
    } else if (line.ends_with('/')) {
      listed.push_back({{std::string(line.substr(0, line.size() - 1)), kModeSubmodule}});
    } else {
      listed.push_back({{std::string(line)}});
    }
  }
  const auto path_of = [](const Candidate& file) -> const std::string& { return file.indexed.path; };
  if (!std::ranges::is_sorted(listed, {}, path_of)) {
    std::ranges::stable_sort(listed, {}, path_of);
  }
  listed.erase(std::ranges::unique(listed, {}, path_of).begin(), listed.end());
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
    if (file->tracked()) {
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

// The cache holds "RAW_ID lfs" or "RAW_ID -", and then the id if git converts the file.
std::string CacheValueOf(const Candidate& file) {
  return file.raw_id + (file.unfetched ? " lfs" : " -") + (file.id == file.raw_id ? "" : " " + file.id);
}

void ReadCacheValue(std::string_view value, Candidate& file) {
  const std::vector<std::string_view> parts = Split(value, ' ');
  file.raw_id = parts.at(0);
  file.unfetched = parts.at(1) == "lfs";
  file.id = parts.size() > 2 ? parts[2] : parts[0];
}

void HashFiles(const Git& git, const fs::path& state, Algorithm algorithm, HashCache& cache,
               std::vector<Candidate>& files) {
  std::vector<Candidate*> hashed, to_convert;
  for (Candidate& file : files) {
    if (file.stat.folder() || !file.on_disk()) {
      continue;
    }
    if (const std::optional<std::string_view> known = cache.Find(file.indexed.path, file.stat)) {
      ReadCacheValue(*known, file);
      continue;
    }
    file.id = file.raw_id = BlobIdOfFile(algorithm, git.folder() / file.indexed.path, file.stat);
    file.unfetched = IsUnfetched(git, file);
    hashed.push_back(&file);
    if (file.stat.regular() && file.raw_id != file.indexed.id) {
      to_convert.push_back(&file);
    }
  }
  Convert(git, state, to_convert);
  for (const Candidate* file : hashed) {
    cache.Store(file->indexed.path, file->stat, CacheValueOf(*file));
  }
  cache.Save();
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
    const Tree edits = Differences(inside.TreeOf(entry.id), nested.tree);
    snapshot.uncommitted |= !edits.empty() || nested.uncommitted;  // The submodule's entry does not show it.
    if (!edits.empty()) {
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

// What the cached ids depend on, beside the files themselves.
std::string CacheSalt(const Git& git, const Settings& settings, const std::vector<Candidate>& listed) {
  std::string text = settings.text;
  for (const Candidate& file : listed) {
    if (file.indexed.path.ends_with(".gitattributes")) {
      text += file.indexed.path + Stat(git.folder() / file.indexed.path).value_or(FileStat()).Text();
    }
  }
  return Sha256(text);
}

bool IsBelowAny(const NameSet& folders, std::string_view path) {
  for (std::size_t end = path.find('/'); end != std::string_view::npos; end = path.find('/', end + 1)) {
    if (folders.contains(path.substr(0, end))) {
      return true;
    }
  }
  return false;
}

// Takes the times of the listed paths, and keeps those that are content: files, links and submodules.
void KeepContent(const Git& git, const SnapshotOptions& options, std::vector<Candidate>& listed) {
  const std::string root = git.folder().native() + "/";
  NameSet links;  // The index may still list files under what is now a link to a folder.
  for (Candidate& file : listed) {
    const std::string& path = file.indexed.path;
    const bool left_out = IsOwnPath(path) || (options.leave_out && options.leave_out(path, file.tracked()));
    if (left_out || IsBelowAny(links, path)) {
      file.sparse = false;
      continue;
    }
    file.stat = Lstat(root + path).value_or(FileStat());
    if (file.stat.link() && !file.tracked()) {
      links.insert(path);
    }
  }
  std::erase_if(listed, [](const Candidate& file) { return !file.is_content(); });
}

void AddFile(Candidate file, const Settings& settings, Snapshot& snapshot) {
  const std::uint32_t mode = ModeOf(file, settings);
  const Entry& entry = snapshot.tree.emplace_back(Entry{std::move(file.indexed.path), mode, std::move(file.id)});
  snapshot.files.emplace_hint(snapshot.files.end(), entry.path, DiskFile{file.stat, std::move(file.raw_id)});
  if (file.unfetched) {
    snapshot.problems.emplace_back(entry,
                                   fmt::format("{} is an unfetched Git LFS pointer; run `git lfs pull`", entry.path));
  }
}

// It stays in the tree, as it would in a commit.
void AddSparse(const Entry& entry, Snapshot& snapshot) {
  snapshot.tree.push_back(entry);
  snapshot.problems.emplace_back(
      entry, fmt::format("the sparse checkout leaves out {}; check it out with `git sparse-checkout add` or `disable`, "
                         "or leave it out of the gate's `inputs`",
                         entry.path));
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
  std::future<Settings> asked = std::async(std::launch::async, ReadSettings, std::cref(git));
  std::vector<Candidate> listed = ListFiles(git);
  const Settings settings = asked.get();
  HashCache cache(options.state / ("blobs-" + Sha256(git.folder().native()).substr(0, 16)),
                  CacheSalt(git, settings, listed));

  Snapshot snapshot{.algorithm = settings.algorithm, .taken_ns = FileTimeNow(options.state)};
  KeepContent(git, options, listed);
  HashFiles(git, options.state, settings.algorithm, cache, listed);
  snapshot.tree.reserve(listed.size());
  for (Candidate& file : listed) {
    if (!file.tracked() && options.history) {
      snapshot.untracked.push_back(file.indexed.path);
    }
    if (!file.on_disk()) {
      AddSparse(file.indexed, snapshot);
    } else if (file.stat.folder()) {
      AddSubmodule(git, options, file.indexed, snapshot);
    } else {
      AddFile(std::move(file), settings, snapshot);
    }
  }
  return snapshot;
}

}  // namespace assay
