// Changes to build files and test settings that may keep a declared test from running. No rule can be sure of them.
#include <algorithm>
#include <map>

#include "tools/assay/audit/change.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/tree/scratch.h"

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
    for (std::size_t at = 0; regex.Search(text, at); at = regex.End()) found.emplace(Trim(regex.Group(0)), entry.path);
  }
  return found;
}

}  // namespace

void AuditWiring(const AuditedChange& change, Concerns& concerns) {
  // A word with "test" in it, or an item of a loop.
  constexpr const char* kBrings =
      R"((?i)(?<![\w.-])[\w.-]*test[\w.-]*|(?:\bforeach\s*\(|\G(?!\A)\s+)\K[\w.-]+(?=[^()]*\)\s*[^\n]*?(?:\n[^\n]*?){0,5}add_test))";
  constexpr const char* kExcludes =
      R"((?:--ignore|--deselect|\b(?:addopts|testpaths|python_files|collect_ignore|norecursedirs|pytest_collection_modifyitems|DISABLED|WILL_FAIL|CTEST_CUSTOM_TESTS_IGNORE|TEST_FILTER)|--gtest_filter|\b(?:auto)?tests? *= *false)[^\n]*)";
  const Git::Change& files = change.files;
  std::map<std::string, Strings> by_file;
  const auto kept = Found(change, files.after, kBrings), excluded = Found(change, files.before, kExcludes);
  for (const auto& [word, path] : Found(change, files.before, kBrings)) {
    const bool file_gone = std::ranges::any_of(files.before, [&, &word = word](const Entry& entry) {
      return fs::path(entry.path).filename() == word && FindEntry(files.after, entry.path) == nullptr;
    });
    if (!kept.contains(word) && !file_gone && !Has(by_file[path], "without " + word))
      by_file[path].push_back("without " + word);
  }
  for (const auto& [text, path] : Found(change, files.after, kExcludes)) {
    if (!excluded.contains(text) && !change.before.gates.empty()) by_file[path].push_back("with " + text);
  }
  for (const auto& [path, what] : by_file) {
    concerns.push_back({"test_wiring_changed", path, "fewer tests may run: it is now " + Some(what, 5), {}, false});
  }
}

}  // namespace assay
