#include "tools/assay/bisect/clone.h"

#include <unistd.h>

#include <utility>

#include "tools/assay/base/glob.h"
#include "tools/assay/bisect/range.h"

namespace assay::bisect {
namespace {

constexpr double kEndingSeconds = 2;  // The children of the last holder may still be ending.

std::string RevParse(const Git& git, const std::string& flag) {
  return std::string(Trim(git.Run({"rev-parse", flag}), "\n"));
}

// Both places are spelled out: a git that looked for its repository would find the user's if this one were damaged.
Git GitIn(const fs::path& folder) { return Git(folder).With("GIT_DIR", folder / ".git").With("GIT_WORK_TREE", folder); }

Tree Submodules(const std::string& listing) {
  Tree entries = ParseTree(listing);
  std::erase_if(entries, [](const Entry& entry) { return !entry.submodule(); });
  return entries;
}

Tree SubmodulesInIndex(const Git& git) { return Submodules(git.Try({"ls-files", "-z", "--stage"}).out); }

// Those of the repository's own settings that decide the bytes of a file on disk.
std::map<std::string, std::string> ConversionSettings(const Git& git) {
  const Captured found = git.Try({"config", "--local", "-z", "--get-regexp", R"(^(core\.(autocrlf|eol)$|filter\.))"});
  std::map<std::string, std::string> settings;
  for (const std::string_view item : Split(found.out, '\0')) {
    const std::size_t end = item.find('\n');
    settings[std::string(item.substr(0, end))] = end == std::string_view::npos ? "true" : item.substr(end + 1);
  }
  return settings;
}

}  // namespace

Clone::Clone(const Workspace& user, const std::string& name, Strings lent)
    : user_(user),
      lent_(std::move(lent)),
      slot_(user.state(), name, kEndingSeconds),
      prefix_(RevParse(user.git(), "--show-prefix")),
      root_(prefix_.empty() ? slot_.path() : (slot_.path() / prefix_).parent_path()),
      object_format_(RevParse(user.git(), "--show-object-format")),
      settings_(ConversionSettings(user.git())) {
  settings_["core.hooksPath"] = "/dev/null";
  settings_["lfs.storage"] = GitPath(user.git(), "objects").parent_path() / "lfs";
  settings_["lfs.skipDownloadErrors"] = "true";  // The snapshot knows a pointer from its file.
  FindObjects(Git(RevParse(user.git(), "--show-toplevel")));
  fs::remove_all(LogFolder());
}

// A submodule may have been moved or removed since a commit, so every repository gets the objects of all.
void Clone::FindObjects(const Git& git) {
  const auto add = [this](const fs::path& repository) {
    const std::string line = fs::weakly_canonical(repository / "objects").native() + "\n";
    if (!Contains(alternates_, line)) {
      alternates_ += line;
      shallow_ += ReadIfPresent(repository / "shallow");
    }
  };
  const fs::path common = GitPath(git, "objects").parent_path();
  add(common);
  for (const fs::path& modules : {common / "modules", GitPath(git, "modules")}) {
    if (!Stat(modules)) {
      continue;
    }
    Walk(modules, [&](const std::string& path, const FileStat&) {
      const fs::path found = modules / path;
      const bool is_objects = found.filename() == "objects" && Stat(found.parent_path() / "HEAD");
      if (is_objects) {
        add(found.parent_path());
      }
      return !is_objects;
    });
  }
  for (const Entry& submodule : SubmodulesInIndex(git)) {
    if (Stat(git.folder() / submodule.path / ".git")) {
      FindObjects(Git(git.folder() / submodule.path));
    }
  }
}

// It also mends whatever a killed assay has left of the repository.
void Clone::Prepare(const fs::path& folder, const Git& git) {
  const fs::path own = folder / ".git";
  for (const char* name : {"index.lock", "HEAD.lock", "config.lock", "config", "shallow"}) {
    fs::remove(own / name);
  }
  fs::create_directories(folder);
  git.Run({"init", "--quiet", "--template=", "--object-format=" + object_format_});
  for (const auto& [name, value] : settings_) {
    git.Run({"config", "--", name, value});
  }
  WriteAtomic(own / "objects/info/alternates", alternates_);
  if (!shallow_.empty()) {
    WriteAtomic(own / "shallow", shallow_);
  }
}

void Clone::CheckOut(const fs::path& folder, const std::string& commit) {
  const Git git = GitIn(folder);
  if (prepared_.insert(folder).second || !Stat(folder / ".git")) {
    Prepare(folder, git);
  }
  const Tree submodules = Submodules(git.Run({"ls-tree", "-r", "-z", commit}));
  for (const Entry& old : SubmodulesInIndex(git)) {
    if (FindEntry(submodules, old.path) == nullptr) {
      fs::remove_all(folder / old.path);
    }
  }
  const Strings clean = {"clean", "-qffdx", "--exclude=" + LiteralPattern(prefix_ + kStateFolder)};
  git.Run(clean);  // The links go first, so that nothing is written through them.
  git.Run({"read-tree", "--reset", "-u", "--no-recurse-submodules", "--no-sparse-checkout", commit});
  git.Run({"update-ref", "--no-deref", "HEAD", commit});
  for (const Entry& submodule : submodules) {
    const fs::path inside = folder / submodule.path;
    if (git.Try({"cat-file", "-e", submodule.id}).code == 0) {
      CheckOut(inside, submodule.id);
    } else {
      fs::remove_all(inside);  // Empty, it reads as not checked out.
      fs::create_directories(inside);
    }
  }
}

void Clone::Lend(const std::string& path) const {
  const fs::path link = (root_ / path).lexically_normal();
  const std::optional<std::string> in_repository = Within(slot_.path(), link);
  if (!in_repository || Lstat(link) || IsBehindALink(link) || !Stat(user_.root() / path)) {
    return;
  }
  fs::create_directories(link.parent_path());
  fs::create_symlink(user_.root() / path, link);
  Append(slot_.path() / ".git/info/exclude", LiteralPattern(*in_repository) + "\n");
}

void Clone::MoveTo(const std::string& commit) {
  const Fd inherited(dup(slot_.lock()));  // A git that outlives us keeps the next assay out.
  try {
    CheckOut(slot_.path(), commit);
  } catch (const Refused& error) {
    const bool lacks_objects = Contains(error.what(), "unable to read");
    throw NotMeasured(lacks_objects ? "this partial clone lacks its files; run `git fetch --refetch --no-filter`"
                                    : error.what());
  }
  if (GitIn(slot_.path()).Try({"cat-file", "-t", commit + ":" + std::string(Trim(prefix_, "/"))}).out != "tree\n") {
    throw NotMeasured("the commit has no folder " + Printable(prefix_));
  }
  WriteAtomic(slot_.path() / ".git/info/exclude", "");
  for (const std::string& path : lent_) {
    Lend(path);
  }
}

}  // namespace assay::bisect
