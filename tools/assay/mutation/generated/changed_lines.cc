#include "tools/assay/mutation/generated/changed_lines.h"

#include <algorithm>

#include "tools/assay/base/regex.h"
#include "tools/assay/mutation/generated/code.h"
#include "tools/assay/tree/overlay.h"

namespace assay {

// Both sides go into numbered files for git to compare, so that neither the index, the user's diff settings nor odd
// names have a say.
ChangedLines LinesChangedSince(const Workspace& workspace, const Snapshot& snapshot, const std::string& revision,
                               const Strings& files) {
  const Overlay old = OverlayOfCommit(workspace.git(), workspace.git().Commit(revision), snapshot.tree,
                                      [](const Entry& entry) { return entry.submodule() || IsCode(entry.path); });
  const TempFolder folder;
  Strings paths;
  const auto put = [&](const char* side, const std::string& text) {
    WriteAtomic(folder.path() / side / std::to_string(paths.size()), ReplaceAll(text, "\r\n", "\n"));
  };
  for (const char* side : {"a", "b"}) {
    fs::create_directories(folder.path() / side);
  }
  for (const auto& [path, was] : old) {
    const bool gone = !snapshot.files.contains(path);
    if (!IsCode(path) || (!gone && !Has(files, path))) {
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

  ChangedLines changed;
  Regex file(R"(^\+\+\+ b/(\d+)$)"), hunk(R"(^@@ -\S+ \+(\d+)(?:,(\d+))? @@)");
  const auto number = [](std::string_view text) { return ConsumeNumber(text).value_or(1); };
  std::string path;
  bool in_header = false;
  for (const std::string_view line : Split(diff.out, '\n')) {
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

Strings ChangedAndIncluders(const fs::path& root, const Strings& files, const ChangedLines& changed) {
  Strings reached;
  std::map<std::string, std::string> others;
  for (const std::string& file : files) {
    if (changed.contains(file)) {
      reached.push_back(file);
    } else {
      others[file] = ReadFile(root / file);
    }
  }
  for (std::size_t i = 0; i < reached.size(); ++i) {
    if (!IsHeader(reached[i])) {
      continue;
    }
    std::erase_if(others, [&, name = fs::path(reached[i]).filename()](const auto& other) {
      const bool includes = Contains(other.second, name.native());
      if (includes) {
        reached.push_back(other.first);
      }
      return includes;
    });
  }
  std::ranges::sort(reached);
  return reached;
}

}  // namespace assay
