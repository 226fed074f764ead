#include "tools/assay/mutation/curated/inline_tests.h"

#include <algorithm>

#include "tools/assay/mutation/curated/patch.h"
#include "tools/assay/source/rust.h"

namespace assay {
namespace {

using Texts = std::map<std::string, std::string>;

bool IsRust(const Entry& entry) { return entry.path.ends_with(".rs") && !entry.submodule() && entry.mode != kModeLink; }

Tree RustFiles(Tree tree) {
  std::erase_if(tree, std::not_fn(IsRust));
  return tree;
}

Texts TextsOfCommit(const Git& git, const Tree& files) {
  Strings ids;
  std::ranges::transform(files, std::back_inserter(ids), &Entry::id);
  std::vector<std::optional<std::string>> blobs = git.Blobs(ids, std::string::npos);
  Texts texts;
  for (std::size_t i = 0; i < files.size(); ++i) {
    texts[files[i].path] = std::move(blobs[i]).value_or("");
  }
  return texts;
}

Texts TextsOnDisk(const fs::path& root, const Tree& files) {
  Texts texts;
  for (const Entry& entry : files) {
    texts[entry.path] = ReadOverlayFile(root / entry.path).value_or(OverlayFile()).bytes;
  }
  return texts;
}

// The files that only the tests' side has, by the names of their tests.
std::map<std::string, std::string> PathsByTest(const Texts& code, const Texts& tests) {
  std::map<std::string, std::string> paths;
  for (const auto& [path, text] : tests) {
    for (const std::string& name : code.contains(path) ? NameSet() : RustTestNames(text)) {
      paths.emplace(name, path);
    }
  }
  return paths;
}

// The name that a moved file has on the other side: that of the file with most of its tests. Empty if there is none.
std::string MovedPath(const std::string& text, const std::map<std::string, std::string>& paths_by_test) {
  std::map<std::string, int> shared_tests = {{"", 0}};
  for (const std::string& name : RustTestNames(text)) {
    if (const auto found = paths_by_test.find(name); found != paths_by_test.end()) {
      ++shared_tests[found->second];
    }
  }
  return std::ranges::max_element(shared_tests, {}, [](const auto& item) { return item.second; })->first;
}

}  // namespace

InlineTests::InlineTests(const Workspace& workspace, const Snapshot& snapshot, const std::string& commit, From from)
    : listed_(TestFiles(workspace.config())) {
  const Tree old_files = RustFiles(workspace.git().TreeOf(commit)), new_files = RustFiles(snapshot.tree);
  if (old_files == new_files) {
    return;
  }
  Texts old_texts = TextsOfCommit(workspace.git(), old_files);
  const Texts new_texts = TextsOnDisk(workspace.root(), new_files);
  try {
    FindTestModules(from == From::kCommit ? old_texts : new_texts);
    FindSources(from == From::kCommit ? new_texts : old_texts, from == From::kCommit ? old_texts : new_texts);
    for (const Entry& entry : Differences(old_files, new_files)) {
      const std::string tests = new_texts.contains(entry.path) ? RustTestCode(new_texts.at(entry.path)) : "";
      if (!tests.empty() && !IsTestFile(entry) && tests != RustTestCode(old_texts[entry.path])) {
        edited_.push_back(entry);
      }
    }
  } catch (const Refused& error) {
    throw NotMeasured(fmt::format("the tests in a Rust file cannot be found: {}", error.what()));
  }
}

void InlineTests::FindTestModules(const Texts& texts) {
  for (const auto& [path, text] : texts) {
    if (Contains(text, "cfg")) {
      std::ranges::copy(RustTestModules(path, text), std::inserter(modules_, modules_.end()));
    }
  }
}

void InlineTests::FindSources(const Texts& code, const Texts& tests) {
  const std::map<std::string, std::string> paths_by_test = PathsByTest(code, tests);
  for (const auto& [path, text] : code) {
    const auto found = tests.find(tests.contains(path) ? path : MovedPath(text, paths_by_test));
    const std::string_view source = found == tests.end() ? std::string_view() : found->second;
    if (text != source && !IsTestFile({path}) && RustTestCode(text) != RustTestCode(source)) {
      sources_[path] = source;
    }
  }
}

bool InlineTests::IsTestFile(const Entry& entry) const {
  const std::string_view path = entry.path;
  for (std::size_t slash = path.find('/'); slash != std::string_view::npos; slash = path.find('/', slash + 1)) {
    if (modules_.contains(path.substr(0, slash + 1))) {
      return true;
    }
  }
  return modules_.contains(path) || listed_(entry);
}

}  // namespace assay
