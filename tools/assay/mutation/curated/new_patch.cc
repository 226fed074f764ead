#include "tools/assay/mutation/curated/new_patch.h"

#include <algorithm>

#include "tools/assay/mutation/curated/patch.h"

namespace assay {
namespace {

std::string EditOf(const Workspace& workspace, const Strings& paths) {
  // An index of our own, with the same entries and no times: git then reads every file, whatever it was told to assume.
  const TempFolder folder(workspace.state());
  const Git& user = workspace.git();
  const Git git = user.With("GIT_INDEX_FILE", folder.path() / "index");
  git.Run({"update-index", "-z", "--index-info"}, user.Run({"ls-files", "-z", "--stage", "--full-name"}));
  Strings pathspec = {"--"};
  for (const std::string& path : paths) {
    pathspec.push_back(":(literal)" + fs::absolute(path).lexically_normal().native());
  }
  const auto run = [&](Strings arguments) {
    arguments.insert(arguments.end(), pathspec.begin(), pathspec.end());
    return git.Run(arguments);
  };
  if (!paths.empty()) {
    run({"add", "--intent-to-add", "--ignore-removal"});
  }
  pathspec.push_back(":(exclude,literal)" + workspace.config().mutants.dir);
  const Strings form = {"--patch",    "--binary",         "--find-renames",
                        "--relative", "--submodule=diff", "--ignore-submodules=untracked"};
  for (Strings command : {Strings{"diff-files"}, {"diff-index", "HEAD"}}) {
    command.insert(command.end(), form.begin(), form.end());
    const std::string out = run(command);
    std::string diff;
    for (const std::string_view line : Split(out, '\n')) {
      if (!line.starts_with("Submodule ")) {
        diff.append(line).append("\n");
      }
    }
    if (!diff.empty()) {
      return diff;
    }
  }
  throw Refused("the working tree has no edit to make a mutant of; put the defect in first");
}

}  // namespace

fs::path NewPatchFile(const Workspace& workspace, const Patch& header) {
  workspace.config().GateNamed(header.gate);
  const auto allowed = [](char c) { return IsWordCharacter(c) || c == '-' || c == '.' || c == '+'; };
  if (header.name.empty() || !IsWordCharacter(header.name.front()) || !std::ranges::all_of(header.name, allowed)) {
    throw Refused(fmt::format("the mutant's name '{}' must be letters, digits and _-.+", Printable(header.name)));
  }
  const fs::path file = workspace.root() / workspace.config().mutants.dir /
                        (header.name + (header.name.ends_with(".patch") ? "" : ".patch"));
  if (Lstat(file)) {
    throw Refused(fmt::format("{} exists; remove it, or choose another name", fs::proximate(file).string()));
  }
  return file;
}

std::string PatchText(const Patch& header, const std::string& diff) {
  const std::string name = ReplaceAll(header.name, ".patch", "");
  const std::string defect =
      Trim(header.defect).empty() ? ReplaceAll(ReplaceAll(name, "-", " "), "_", " ") : header.defect;
  std::string text = fmt::format("Defect: {}\nGate: {}\n", Printable(defect), header.gate);
  if (!header.kills.empty()) {
    text += fmt::format("Kills: {}\n", Printable(Join(header.kills)));
  }
  return text + "\n" + diff;
}

NewPatch WriteNewPatch(const Workspace& workspace, const Patch& header, const Strings& paths) {
  const fs::path file = NewPatchFile(workspace, header);
  if (!workspace.history()) {
    throw Refused("--new needs a git repository to compare with");
  }
  const std::string diff = EditOf(workspace, paths);
  const std::string counts = Git("/").Run({"apply", "--numstat", "-z"}, diff);
  NewPatch written{file};
  for (const std::string_view line : Split(counts, '\0')) {
    const std::string& path = written.edited.emplace_back(line.substr(line.find('\t', line.find('\t') + 1) + 1));
    if (!paths.empty() || !TestFiles(workspace.config())({path})) {
      continue;
    }
    throw Refused(
        fmt::format("the edit includes the test file {}; stage your other work first, or choose files with --path",
                    Printable(path)));
  }
  WriteAtomic(file, PatchText(header, diff));
  return written;
}

}  // namespace assay
