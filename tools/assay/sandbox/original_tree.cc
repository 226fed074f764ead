#include "tools/assay/sandbox/original_tree.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "tools/assay/sandbox/build_data.h"
#include "tools/assay/sandbox/programs.h"

namespace assay {
namespace {

// Whether a path of the original tree is there to be used from outside: shared, a declared file, or an interpreter's.
bool IsLent(const Workspace& workspace, const std::string& path) {
  for (const std::string& shared : workspace.config().mutants.share) {
    if (Within(shared, path)) {
      return true;
    }
  }
  for (fs::path folder = path; !folder.empty(); folder = folder.parent_path()) {
    if (folder.filename() == "node_modules" || Stat(workspace.root() / folder / "pyvenv.cfg")) {
      return true;
    }
  }
  return false;
}

bool ReachesBack(const Workspace& workspace, const Place& place, const fs::path& named) {
  std::error_code unreadable;
  const fs::path path = fs::weakly_canonical(place.root / named, unreadable);
  if (unreadable || Within(place.root, path)) {
    return false;
  }
  if (const std::optional<std::string> inside = Within(workspace.root(), path)) {
    // `cd build && cmake ..` starts from a folder that its words do not show.
    if (named.is_relative() && IsOwnPath(*inside)) {
      return false;
    }
    return !IsLent(workspace, *inside) && path != fs::read_symlink("/proc/self/exe");
  }
  const std::optional<fs::path> folder = BuildFolderOf(path / "");
  return folder && Within(workspace.root(), CacheEntry(*folder, "CMAKE_HOME_DIRECTORY"));
}

}  // namespace

void RequireSelfContained(const Workspace& workspace, const Gate& gate, const Place& place) {
  const Env env = GateEnv(gate, place);
  Strings words = gate.command.Words(env), declared;
  std::ranges::copy(gate.build.Words(env), std::back_inserter(words));
  std::ranges::copy(NamedPrograms(gate, place), std::back_inserter(words));
  for (const auto& variable : gate.env) {
    const std::string inherited = ":" + Lookup(place.env, variable.first) + ":";
    for (const std::string_view part : Split(env.at(variable.first), ':')) {
      if (!Contains(inherited, fmt::format(":{}:", part))) {
        words.emplace_back(part);
      }
    }
  }
  for (const OutsideFile& file : gate.files) {
    declared.push_back(ExpandVariables(file.path, env));
  }
  for (const std::string& word : words) {
    const bool lent =
        std::ranges::any_of(declared, [&](const std::string& file) { return Within(file, word).has_value(); });
    if (lent || !ReachesBack(workspace, place, word)) {
      continue;
    }
    throw NotMeasured(
        fmt::format("the gate uses {}, which belongs to the original tree and not to the scratch copy; "
                    "make its paths relative to the project's root",
                    word));
  }
}

OriginalWatch::OriginalWatch(const Workspace& workspace, const Snapshot& snapshot) : watch_(workspace.root()) {
  const fs::path self = fs::read_symlink("/proc/self/exe");
  Walk(workspace.root(), [&](const std::string& path, const FileStat& stat) {
    if (IsOwnPath(path) || path == ".git") {
      return false;
    }
    if (stat.folder()) {
      return !IsLent(workspace, path);
    }
    const fs::path file = workspace.root() / path;
    const bool built = stat.executable() && !snapshot.files.contains(path) && file != self;
    if (built && IsElf(file)) {
      programs_.push_back(path);
    }
    if (path.ends_with(".pyc")) {
      bytecode_.push_back(path);
    }
    return true;
  });
}

void OriginalWatch::Start(const Overlay& overlay) {
  Strings watched = programs_;
  for (const auto& item : overlay) {
    watched.push_back(item.first);
    const fs::path path = item.first;
    const std::string module = path.parent_path() / "__pycache__" / (path.stem().native() + ".");
    std::ranges::copy_if(bytecode_, std::back_inserter(watched),
                         [&](const std::string& file) { return file.starts_with(module); });
  }
  watch_.Start(watched);
}

void OriginalWatch::RequireUnused() {
  if (watch_.Opened().empty()) {
    return;
  }
  throw NotMeasured(
      fmt::format("{} was opened in the original tree while the gate ran in a scratch copy; if the gate "
                  "did that, make its paths relative to the project's root",
                  *watch_.Opened().begin()));
}

}  // namespace assay
