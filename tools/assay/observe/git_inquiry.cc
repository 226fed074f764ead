#include "tools/assay/observe/git_inquiry.h"

#include <algorithm>

namespace assay {
namespace {

bool AsksForAList(const std::string& command, const Strings& words) {
  if (Has({"log", "rev-list"}, command)) {
    return std::ranges::any_of(words, [](const std::string& word) { return Contains(word, ".."); });
  }
  return Has({"ls-files", "ls-tree", "grep", "diff"}, command) && !Has(words, "--no-index");
}

}  // namespace

std::optional<fs::path> FolderAskedAbout(const Strings& words) {
  fs::path folder = ".";
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool has_value = Has({"-C", "-c"}, words[i]) && i + 1 < words.size();
    if (words[i].starts_with("--git-dir")) {
      return std::nullopt;
    }
    if (!words[i].starts_with('-')) {
      return AsksForAList(words[i], words) ? std::optional(folder) : std::nullopt;
    }
    if (has_value && words[i++] == "-C") {
      folder /= words[i];
    }
  }
  return std::nullopt;
}

fs::path RepositoryAbove(fs::path folder) {
  while (folder.has_relative_path() && !Lstat(folder / ".git")) {
    folder = folder.parent_path();
  }
  return folder.has_relative_path() ? folder : fs::path();
}

}  // namespace assay
