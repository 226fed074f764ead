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

using IsTest = std::function<bool(const Entry&)>;

// A declaration that stays in its file is matched first, and then one that has moved.
void AuditDeclarations(const Declared& before, const Declared& after, const IsTest& is_test, Concerns& concerns) {
  using Declaration = std::pair<std::string, std::string>;
  std::multiset<Declaration> gone(before.begin(), before.end());
  std::vector<Declaration> added;
  for (const Declaration declaration : after) {
    if (gone.extract(declaration).empty()) {
      added.push_back(declaration);
    }
  }
  for (const auto& [name, path] : added) {
    const auto old = gone.lower_bound({name, ""});
    const bool moved = old != gone.end() && old->first == name;
    if (moved && (is_test({path}) || !is_test({old->second}))) {
      gone.erase(old);
    }
  }
  for (const auto& [name, path] : gone) {
    concerns.push_back({"test_removed", name, "it is no longer declared in " + path, {path}});
  }
}

// A script or a golden file has no declarations to go by.
void AuditRemovedFiles(const Git::Change& files, const Declared& before, const IsTest& is_test, Concerns& concerns) {
  NameSet declaring;
  for (const auto& item : before) {
    declaring.insert(item.second);
  }
  NameSet kept_contents;
  for (const Entry& entry : files.after) {
    if (is_test(entry)) {
      kept_contents.insert(entry.id);
    }
  }
  for (const Entry& entry : files.before) {
    const bool gone = FindEntry(files.after, entry.path) == nullptr && !kept_contents.contains(entry.id);
    const bool header = Has({".h", ".hpp", ".cuh"}, fs::path(entry.path).extension().native());
    if (gone && is_test(entry) && !header && !declaring.contains(entry.path)) {
      concerns.push_back({"test_removed", entry.path, "the test file is gone", {fs::path(entry.path).filename()}});
    }
  }
}

}  // namespace

void AuditTests(const AuditedChange& change, Concerns& concerns) {
  const IsTest is_test = TestFiles(change.before);
  const Declared before = Declarations(change, change.files.before);
  AuditDeclarations(before, Declarations(change, change.files.after), is_test, concerns);
  AuditRemovedFiles(change.files, before, is_test, concerns);
}

}  // namespace assay
