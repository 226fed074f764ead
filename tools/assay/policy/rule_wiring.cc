// Changes to build files and test settings that may keep a declared test from running. No rule can be sure of them.
#include <algorithm>
#include <map>

#include "tools/assay/base/regex.h"
#include "tools/assay/policy/change.h"
#include "tools/assay/tree/build_files.h"

namespace assay {
namespace {

using Words = std::multimap<std::string, std::string>;

bool IsWiring(const Entry& entry) {
  const Strings settings = {"pytest.ini", "conftest.py", "pyproject.toml",      "setup.cfg",
                            "tox.ini",    "Cargo.toml",  "CTestCustom.cmake.in"};
  return !entry.submodule() && (IsBuildFile(entry.path) || Has(settings, fs::path(entry.path).filename().native()));
}

// Each word that `pattern` finds outside comments, with a file that has it.
Words Found(const AuditedChange& change, const Tree& side, const char* pattern) {
  Regex regex(std::string(R"((?m)(?:^|\s)#[^\n]*+(*SKIP)(*FAIL)|)") + pattern);
  Words found;
  for (const Entry& entry : side) {
    const std::string text = IsWiring(entry) ? change.Text(side, entry.path) : "";
    for (std::size_t at = 0; regex.Search(text, at); at = regex.End()) {
      found.emplace(Trim(regex.Group(0)), entry.path);
    }
  }
  return found;
}

NameSet RemovedNames(const Git::Change& files) {
  NameSet names;
  for (const Entry& entry : files.before) {
    if (FindEntry(files.after, entry.path) == nullptr) {
      names.insert(fs::path(entry.path).filename());
    }
  }
  return names;
}

// For each file, its words that are rarer than they were. The name of a file that is gone may go with it.
std::map<std::string, Strings> LostWords(const Words& before, const Words& after, const NameSet& removed_names) {
  std::map<std::string, int> surplus;
  for (const auto& item : before) {
    ++surplus[item.first];
  }
  for (const auto& item : after) {
    --surplus[item.first];
  }
  std::map<std::string, Strings> by_file;
  for (const auto& [word, path] : std::set(before.begin(), before.end())) {
    if (surplus[word] > 0 && !removed_names.contains(word)) {
      by_file[path].push_back("without " + word);
    }
  }
  return by_file;
}

}  // namespace

void AuditWiring(const AuditedChange& change, Concerns& concerns) {
  // A word with "test" in it, outside prose and the names of packages; an item of a loop over tests; an item of a list
  // that a loop in the same file reads.
  constexpr const char* kBrings =
      R"re((?i)(?:"[^"\n]* [^"\n]*"|[\w.-]*(?:googletest|latest)[\w.-]*)(*SKIP)(*FAIL)|(?<![\w.-])[\w.-]*test[\w.-]*)re"
      R"re(|(?:\bforeach\s*\(\s*\w+(?=[^()]*\)(?:[^\n]*\n){0,9}?[^\n]*test)|\bset\s*\(\s*(\w+)(?=[\s\S]*?\bforeach\s*\([^)]*\b\1\b)|\G(?<=[\w.-])(?=[\w\s.-]*\)))\s+\K[\w.-]+)re";
  constexpr const char* kExcludes =
      R"re(\b(?:addopts|testpaths|python_files|collect_ignore\w*|norecursedirs)\s*=\s*(?:\[[^\]]*\]|.*(?:\n[ \t]+.*)*))re"
      R"re(|(?:--ignore|--deselect|--gtest_filter|\b(?:pytest_collection_modifyitems|DISABLED\s+\w|WILL_FAIL|CTEST_CUSTOM_TESTS_IGNORE|TEST_FILTER)|\b(?:auto)?tests? *= *false).*)re"
      R"re(|(?i:\b(?:option|set)\s*\(\s*\w*test\w*\s[^)]*\bOFF\b))re";
  const Git::Change& files = change.files;
  const auto kept = Found(change, files.after, kBrings);
  const auto excluded = Found(change, files.before, kExcludes);
  std::map<std::string, Strings> by_file = LostWords(Found(change, files.before, kBrings), kept, RemovedNames(files));
  for (const auto& [text, path] : Found(change, files.after, kExcludes)) {
    if (!excluded.contains(text) && !change.before.gates.empty()) {
      by_file[path].push_back("with " + text);
    }
  }
  for (const auto& [path, what] : by_file) {
    concerns.push_back({"test_wiring_changed", path, "fewer tests may run: it is now " + Some(what, 5), {}, false});
  }
}

}  // namespace assay
