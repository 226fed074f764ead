// Tests that a change removes, found by their declarations. One that moves to another test file is not removed.
#include <algorithm>
#include <map>

#include "tools/assay/base/glob.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/mutation/curated/patch.h"
#include "tools/assay/policy/change.h"

namespace assay {
namespace {

// Each pattern passes over comments and strings, and has a test's name in its groups 2 and 3.
struct Language {
  Globs files;
  Regex declaration;
};

std::vector<Language> Languages() {
  const std::string quoted = R"re(|//[^\n]*+|/\*.*?\*/|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]|\\.)')re";
  std::vector<Language> languages;
  languages.push_back(
      {Globs({"*.cc", "*.cpp", "*.cxx", "*.cu", "*.h", "*.hpp", "*.cuh", "*.inc"}),
       Regex(
           R"re((?s)\bR"([^(\s]{0,16})\(.*?\)\1"|#\s*if\s+0\b.*?#\s*e(?:ndif|lse))re" + quoted +
           R"re(|(?|\b(?:TYPED_TEST(?:_P)?|TEST(?:_[FP])?|RC_GTEST_PROP|INSTANTIATE_\w+_P)\s*\(\s*(\w+)\s*,\s*(\w+)|\b(?:TEST_CASE|SCENARIO)\s*\(\s*"([^"\n]*)"))re")});
  languages.push_back(
      {Globs({"*.rs"}), Regex(R"re((?s)\br(#+)".*?"\1)re" + quoted +
                              R"re(|(?:#\[(?:\w+::)?test\b.*?\bfn|#\[cfg\(test\)\]\s*mod(?=\s+\w+;))\s+(\w+))re")});
  languages.push_back({Globs({"test_*.py", "*_test.py"}),
                       Regex(R"re((?s)("""|''').*?\1|#[^\n]*+|\b(?:def(?=\s+test)|class(?=\s+Test))\s+(\w+))re")});
  languages.push_back(
      {Globs({"CMakeLists.txt", "*.cmake"}),
       Regex(
           R"re((?is)#\[(=*)\[.*?\]\1\]|#[^\n]*+|\b(?:add_test|gtest_discover_tests)\s*\(\s*(?:NAME\s+)?"?([^\s")]+))re")});
  return languages;
}

using Declared = std::multimap<std::string, std::string>;  // A test's name to its file.

Declared Declarations(const AuditedChange& change, const Tree& side) {
  Declared declared;
  for (Language& language : Languages()) {
    Tree files;
    std::ranges::copy_if(side, std::back_inserter(files), [&](const Entry& entry) {
      return !entry.submodule() && language.files.Matches(fs::path(entry.path).filename().native());
    });
    const Strings texts = change.Texts(files);
    for (std::size_t i = 0; i < files.size(); ++i) {
      Regex& found = language.declaration;
      for (std::size_t at = 0; found.Search(texts[i], at); at = found.End()) {
        if (found.Group(2).empty()) {
          continue;
        }
        declared.emplace(fmt::format("{}{}{}", found.Group(2), found.Group(3).empty() ? "" : ".", found.Group(3)),
                         files[i].path);
      }
    }
  }
  return declared;
}

}  // namespace

void AuditTests(const AuditedChange& change, Concerns& concerns) {
  const auto is_test = TestFiles(change.before);
  const Declared before = Declarations(change, change.files.before);
  Declared gone = before;
  for (const auto& [name, path] : Declarations(change, change.files.after)) {
    const auto [first, last] = gone.equal_range(name);
    const auto same_file = std::find_if(first, last, [&path = path](const auto& item) { return item.second == path; });
    if (same_file != last) {
      gone.erase(same_file);
    } else if (first != last && (is_test({path}) || !is_test({first->second}))) {
      gone.erase(first);
    }
  }
  for (const auto& [name, path] : gone) {
    concerns.push_back({"test_removed", name, "it is no longer declared in " + path, {path}});
  }

  // A script or a golden file has no declarations to go by.
  for (const Entry& entry : change.files.before) {
    if (!is_test(entry) || FindEntry(change.files.after, entry.path) != nullptr) {
      continue;
    }
    const bool declares = std::ranges::any_of(before, [&](const auto& item) { return item.second == entry.path; });
    const bool moved =
        std::ranges::any_of(change.files.after, [&](const Entry& now) { return now.id == entry.id && is_test(now); });
    const bool header = Has({".h", ".hpp", ".cuh"}, fs::path(entry.path).extension().native());
    if (!declares && !moved && !header) {
      concerns.push_back({"test_removed", entry.path, "the test file is gone", {fs::path(entry.path).filename()}});
    }
  }
}

}  // namespace assay
