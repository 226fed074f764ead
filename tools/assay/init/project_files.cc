#include "tools/assay/init/project_files.h"

#include <algorithm>

#include "tools/assay/base/glob.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/mutation/generated/c_sources.h"

namespace assay {
namespace {

NameSet Listed(const Git& git, const Strings& arguments) {
  const std::string listed = git.Run(arguments);
  NameSet paths;
  for (const std::string_view path : Split(listed, '\0')) {
    paths.emplace(path);
  }
  return paths;
}

Strings Filtered(const NameSet& paths, const Strings& patterns) {
  const Globs globs(patterns);
  Strings found;
  std::ranges::copy_if(paths, std::back_inserter(found), [&](const std::string& path) { return globs.Matches(path); });
  return found;
}

}  // namespace

ProjectFiles::ProjectFiles(const Workspace& workspace)
    : root_(workspace.root()),
      untracked_(Listed(workspace.git(), {"ls-files", "-z", "--others", "--exclude-standard"})) {
  NameSet all = Listed(workspace.git(), {"ls-files", "-z", "--cached"});
  tracks_build_ = !Filtered(all, {"/build"}).empty();
  all.insert(untracked_.begin(), untracked_.end());
  const Globs products({"/build/", "/target/", "CMakeFiles/", "meson-private/", "site-packages/"});
  for (const std::string& path : all) {
    if (!products.Matches(path)) {
      (VendoredPart(path).empty() ? own_ : vendored_).insert(path);
    }
  }
}

Strings ProjectFiles::Matching(const Strings& patterns) const { return Filtered(own_, patterns); }

std::string ProjectFiles::Text(const std::string& path) const {
  const FileStat stat = Has(path) ? Stat(root_ / path).value_or(FileStat()) : FileStat();
  if (!stat.regular()) {
    return "";
  }
  std::string text(WithoutBom(ReadStart(root_ / path, std::min<std::size_t>(stat.size, 4 * kMiB))));
  std::erase(text, '\r');
  return text;
}

bool ProjectFiles::Mention(const Strings& patterns, const std::string& expression) const {
  Regex regex(expression);
  return std::ranges::any_of(Matching(patterns), [&](const std::string& path) { return regex.Search(Text(path)); });
}

NameSet ProjectFiles::VendoredFoldersWith(const Strings& patterns) const {
  NameSet folders;
  for (const std::string& path : Filtered(vendored_, patterns)) {
    folders.emplace(VendoredPart(path));
  }
  return folders;
}

std::string ProjectFiles::BuildFolder() const { return tracks_build_ ? "build-assay" : "build"; }

bool ProjectFiles::HasLeftovers(const std::string& pattern) const { return !Filtered(untracked_, {pattern}).empty(); }

Strings FindAll(const std::string& expression, std::string_view text) {
  Regex regex(expression);
  Strings found;
  for (std::size_t from = 0; from < text.size() && regex.Search(text, from); from = std::max(regex.End(), from + 1)) {
    found.emplace_back(regex.Group(1));
  }
  return found;
}

bool Occurs(const std::string& expression, std::string_view text) { return Regex(expression).Search(text); }

bool IsInstalled(const std::string& program) { return FindProgram(program, CurrentEnv(), ".").has_value(); }

}  // namespace assay
