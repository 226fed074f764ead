// Changes to build files and test settings that may keep a declared test from running. No rule can be sure of them.
#include <algorithm>
#include <map>

#include "tools/assay/base/regex.h"
#include "tools/assay/policy/change.h"
#include "tools/assay/tree/build_files.h"

namespace assay {
namespace {

bool IsWiring(const Entry& entry) {
  const Strings settings = {"pytest.ini", "conftest.py", "pyproject.toml",      "setup.cfg",
                            "tox.ini",    "Cargo.toml",  "CTestCustom.cmake.in"};
  return !entry.submodule() && (IsBuildFile(entry.path) || Has(settings, fs::path(entry.path).filename().native()));
}

// Each word that `pattern` finds outside comments, with a file that has it.
std::multimap<std::string, std::string> Found(const AuditedChange& change, const Tree& side, const char* pattern) {
  Regex regex(std::string(R"((?m)(?:^|\s)#[^\n]*+(*SKIP)(*FAIL)|)") + pattern);
  std::multimap<std::string, std::string> found;
  for (const Entry& entry : side) {
    const std::string text = IsWiring(entry) ? change.Text(side, entry.path) : "";
    for (std::size_t at = 0; regex.Search(text, at); at = regex.End()) {
      found.emplace(Trim(regex.Group(0)), entry.path);
    }
  }
  return found;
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
  std::map<std::string, Strings> by_file;
  const auto kept = Found(change, files.after, kBrings), excluded = Found(change, files.before, kExcludes);
  const auto brought = Found(change, files.before, kBrings);
  for (const auto& [word, path] : brought) {
    const bool file_gone = std::ranges::any_of(files.before, [&, &word = word](const Entry& entry) {
      return fs::path(entry.path).filename() == word && FindEntry(files.after, entry.path) == nullptr;
    });
    if (kept.count(word) < brought.count(word) && !file_gone && !Has(by_file[path], "without " + word)) {
      by_file[path].push_back("without " + word);
    }
  }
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
