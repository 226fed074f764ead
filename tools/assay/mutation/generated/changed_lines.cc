#include "tools/assay/mutation/generated/changed_lines.h"

#include <algorithm>

#include "tools/assay/base/regex.h"
#include "tools/assay/mutation/generated/language.h"
#include "tools/assay/tree/overlay.h"

namespace assay {

namespace {

bool HasLanguage(std::string_view path) { return FindLanguage(path) != nullptr; }

// `paths` are the names of the numbered files that the diff is of.
ChangedLines AddedLines(const std::string& diff, const Strings& paths) {
  Regex file(R"(^\+\+\+ b/(\d+)$)");
  Regex hunk(R"(^@@ -\S+ \+(\d+)(?:,(\d+))? @@)");
  const auto number = [](std::string_view text) { return ConsumeNumber(text).value_or(1); };
  ChangedLines changed;
  std::string path;
  bool in_header = false;
  for (const std::string_view line : Split(diff, '\n')) {
    if (line.starts_with("diff --git ")) {
      in_header = true;
    }
    if (in_header && file.Search(line)) {
      path = paths.at(number(file.Group(1)));
    }
    if (!hunk.Search(line)) {
      continue;
    }
    in_header = false;
    for (std::int64_t i = 0; i < number(hunk.Group(2)); ++i) {
      changed[path].insert(number(hunk.Group(1)) + i);
    }
  }
  return changed;
}

}  // namespace

// Both sides go into numbered files for git to compare, so that neither the index, the user's diff settings nor odd
// names have a say.
ChangedLines LinesChangedSince(const Workspace& workspace, const Snapshot& snapshot, const std::string& revision,
                               const Strings& files) {
  const Overlay old = OverlayOfCommit(workspace.git(), workspace.git().RequireForkPoint(revision), snapshot.tree,
                                      [](const Entry& entry) { return entry.submodule() || HasLanguage(entry.path); });
  const NameSet wanted(files.begin(), files.end());
  const TempFolder folder;
  Strings paths;
  const auto put = [&](const char* side, const std::string& text) {
    WriteAtomic(folder.path() / side / std::to_string(paths.size()), ReplaceAll(text, "\r\n", "\n"));
  };
  fs::create_directories(folder.path() / "a");
  fs::create_directories(folder.path() / "b");
  for (const auto& [path, was] : old) {
    const bool gone = !snapshot.files.contains(path);
    if (!HasLanguage(path) || (!gone && !wanted.contains(path))) {
      continue;
    }
    if (was) {
      put("a", was->bytes);
    }
    if (!gone) {
      put("b", ReadFile(workspace.root() / path));
    }
    paths.push_back(path);
  }
  const Captured diff = Git(folder.path())
                            .With("GIT_CONFIG_GLOBAL", "/dev/null")
                            .With("GIT_DIFF_OPTS", "--unified=0")
                            .Try({"diff", "--no-index", "--no-ext-diff", "--no-color", "--no-prefix", "--text",
                                  "--find-renames", "--unified=0", "a", "b"});
  if (diff.code > 1) {
    throw Refused("git diff: " + Printable(diff.err));
  }
  return AddedLines(diff.out, paths);
}

}  // namespace assay
