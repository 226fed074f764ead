#include "tools/assay/sandbox/original_tree.h"

#include <algorithm>

#include "tools/assay/base/regex.h"
#include "tools/assay/sandbox/execute.h"
#include "tools/assay/sandbox/known_files.h"

namespace assay {
namespace {

bool IsAmong(const std::vector<fs::path>& folders, const fs::path& path) {
  return std::ranges::any_of(folders, [&](const fs::path& folder) { return Within(folder, path).has_value(); });
}

// Whether it lies in a CMake folder that builds this tree, or another checkout of the project.
bool IsBuiltElsewhere(const Workspace& workspace, const Gate& gate, const fs::path& program) {
  for (fs::path folder = program.parent_path(); folder != folder.root_path(); folder = folder.parent_path()) {
    if (Stat(folder / "CMakeCache.txt")) {
      const fs::path home = fs::weakly_canonical(CacheEntry(folder, "CMAKE_HOME_DIRECTORY"));
      const std::optional<std::string> inside = Within(workspace.root(), home);
      return inside ? !IsOwnPath(*inside) : Contains(ReadIfPresent(home / kConfigName), "[gate." + gate.name + "]");
    }
  }
  return false;
}

bool IsListOfTests(const fs::path& file) {
  return file.filename() == "CTestTestfile.cmake" && Stat(file.parent_path() / "CMakeCache.txt");
}

bool IsLent(const Workspace& workspace, const std::string& path) {
  const Strings& shared = workspace.config().mutants.share;
  return IsAmong({shared.begin(), shared.end()}, path) || IsInEnvironment(workspace.root(), path);
}

bool IsForeign(const Workspace& workspace, const Gate& gate, const Sources& sources, const SeenFile& file) {
  const std::optional<std::string> path = Within(workspace.root(), file.path);
  if (!path) {
    return file.executed && !file.path.starts_with("/usr/") && IsBuiltElsewhere(workspace, gate, file.path);
  }
  const bool is_accounted_for =
      IsOwnPath(*path) || sources.snapshot().files.contains(*path) || Contains(*path, "site-packages/");
  return !is_accounted_for && (IsCompiledFile(file.path) || IsListOfTests(file.path)) && !IsLent(workspace, *path) &&
         file.path != fs::read_symlink("/proc/self/exe");
}

}  // namespace

std::vector<fs::path> DeclaredFiles(const Workspace& workspace, const Gate& gate) {
  std::vector<fs::path> paths;
  for (const OutsideFile& file : gate.files) {
    paths.push_back(
        fs::weakly_canonical(workspace.root() / ExpandVariables(file.path, GateEnv(gate, {workspace.root()}))));
  }
  return paths;
}

std::string ForeignProduct(const Workspace& workspace, const Gate& gate, const Sources& sources,
                           const Observation& observation) {
  const std::vector<fs::path> declared = DeclaredFiles(workspace, gate);
  for (const SeenFile& file : observation.files) {
    const bool was_used = file.before.regular() && (file.uses & Use::kContent) != 0;
    if (was_used && IsForeign(workspace, gate, sources, file) && !IsAmong(declared, file.path)) {
      return Within(workspace.root(), file.path).value_or(file.path);
    }
  }
  return "";
}

Strings SourcesReadInOriginal(const Workspace& workspace, const Sources& sources, const Observation& observation) {
  Strings read;
  for (const SeenFile& file : observation.files) {
    const std::optional<std::string> path =
        (file.uses & Use::kContent) != 0 ? Within(workspace.root(), file.path) : std::nullopt;
    const auto original = path ? sources.snapshot().files.find(*path) : sources.snapshot().files.end();
    if (original == sources.snapshot().files.end()) {
      continue;
    }
    const std::string& name = original->first;
    if (sources.overlay().contains(name)) {
      const char* remedy = name.ends_with(".py")
                               ? "if its package is installed with `pip install -e`, put the package's parent folder, "
                                 "such as \"src\", in the PYTHONPATH of the gate's `env`"
                               : "make its paths relative to the project's root";
      throw NotMeasured(fmt::format(
          "the gate read {} in the original tree, and not in the copy that has the change; {}", name, remedy));
    }
    if (Lstat(file.path) != original->second.stat) {
      throw NotMeasured(
          fmt::format("{} changed during the run, and the gate reads it in the original tree; run again", name));
    }
    read.push_back(name);
  }
  return read;
}

void RequireRepositoryIfAsked(const Workspace& workspace, const Place& place, const Observation& observation,
                              const fs::path& log) {
  if (workspace.history() && !place.is_copy) {
    return;
  }
  const auto is_about_project = [&](const auto& inquiry) {
    const auto& [folder, top] = inquiry;
    const bool has_own_repository = top != place.root && Within(place.root, top);
    return (folder == place.root || Within(place.root, folder)) && !has_own_repository;
  };
  const bool lacks_git = !workspace.history() && Regex(R"(\bgit: (command )?not found)").Search(ReadStart(log, kMiB));
  if (lacks_git || std::ranges::any_of(observation.git_inquiries, is_about_project)) {
    throw NotMeasured(
        fmt::format("the gate asks git about the project, and {} has no repository; {}",
                    workspace.history() ? "assay's copy of the tree" : "this host",
                    workspace.history() ? "run it with `in_place = true`" : "run it where the repository is"));
  }
}

void RequireBelowRoot(const Workspace& workspace, const Gate& gate, const Strings& read) {
  const fs::path& root = workspace.root();
  if (Stat(root / ".git") || !workspace.history() || std::ranges::none_of(read, IsOutside)) {
    return;
  }
  const NameSet used(read.begin(), read.end());
  const std::vector<fs::path> declared = DeclaredFiles(workspace, gate);
  const std::string tracked = workspace.git().Try({"ls-files", "-z", "--", ":/"}).out;
  Strings above;
  for (const std::string_view name : Split(tracked, '\0')) {
    const fs::path path = (root / name).lexically_normal();
    if (name.starts_with("../") && used.contains(path.native()) && !IsAmong(declared, path)) {
      above.emplace_back(name);
    }
  }
  if (!above.empty()) {
    throw Refused(
        fmt::format("{0}: gate '{1}' is built from {2}, and a file outside the folder of {0} is no input; move {0} up",
                    workspace.config().name, gate.name, Printable(Some(above, 10))));
  }
}

}  // namespace assay
