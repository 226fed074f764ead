#include "tools/assay/mutation/generated/files_to_mutate.h"

#include <algorithm>

#include "tools/assay/base/glob.h"
#include "tools/assay/mutation/generated/language.h"

namespace assay {
namespace {

// The start of the path that sets it apart from the project's own product. Empty when nothing does.
std::string_view PartApart(const std::string& path) {
  return std::max(VendoredPart(path), LanguageOf(path).tooling_part(path));
}

// A folder that the user named brings what is set apart only if it is so itself.
bool FolderTakes(const fs::path& folder, const fs::path& root, const std::string& path) {
  const std::string_view apart = PartApart(path);
  const bool is_named = apart.empty() || (folder / "").native().starts_with((root / apart / "").native());
  return is_named && Within(folder, root / path).has_value();
}

// `under` is empty for the whole project.
Strings FilesUnder(const Workspace& workspace, const Snapshot& snapshot, const fs::path& under) {
  const Config& config = workspace.config();
  const Globs sources(config.mutants.sources), tests(config.TestPatterns());
  const auto is_source = [&](const std::string& path) {
    return config.mutants.sources.empty() ? PartApart(path).empty() : sources.Matches(path);
  };
  Strings files;
  for (const auto& [path, file] : snapshot.files) {
    const Language* language = FindLanguage(path);
    if (language == nullptr || !file.stat.regular()) {
      continue;
    }
    const bool inside = under.empty() ? is_source(path) : FolderTakes(under, workspace.root(), path);
    if (workspace.root() / path == under || (inside && !tests.Matches(path) && language->tooling_part(path) != path)) {
      files.push_back(path);
    }
  }
  return files;
}

const Language* LeadingLanguage(const Config& config, const Strings& files) {
  const bool builds = std::ranges::any_of(config.gates, [](const Gate& gate) { return !gate.build.empty(); });
  for (const Language& language : Languages()) {
    if ((builds || !language.needs_build) && std::ranges::any_of(files, language.owns)) {
      return &language;
    }
  }
  return FindLanguage(files.front());
}

std::string NoFileOfAnyLanguage() {
  Strings names;
  for (const Language& language : Languages()) {
    names.emplace_back(language.name);
  }
  return "no file of " + Join(names, " or of ");
}

}  // namespace

ChosenFiles FilesToMutate(const Workspace& workspace, const Snapshot& snapshot, const Strings& paths) {
  const Config& config = workspace.config();
  NameSet chosen, passed_over;
  const auto take = [&](const fs::path& under, const std::string& refusal) {
    const Strings files = FilesUnder(workspace, snapshot, under);
    if (files.empty()) {
      throw Refused(refusal);
    }
    const Language* leading = LeadingLanguage(config, files);
    for (const std::string& file : files) {
      const Language& language = LanguageOf(file);
      const bool counts = &language == leading || std::ranges::any_of(config.mutants.sources, language.owns);
      (counts ? chosen : passed_over).insert(file);
    }
  };
  if (paths.empty()) {
    take("", fmt::format(
                 "`[mutants] sources` holds {} that is not a test; by default it leaves out vendored code and tooling. "
                 "For another language, write a mutant with `assay mutate --new`",
                 NoFileOfAnyLanguage()));
  }
  for (const std::string& path : paths) {
    take(
        fs::weakly_canonical(fs::absolute(path)),
        fmt::format("{} holds {} that is the project's own and is not a test", Printable(path), NoFileOfAnyLanguage()));
  }
  std::erase_if(passed_over, [&](const std::string& file) { return chosen.contains(file); });
  return {{chosen.begin(), chosen.end()}, {passed_over.begin(), passed_over.end()}};
}

}  // namespace assay
