// Tests that a change removes, found by their declarations. One that moves to another test file is not removed.
#include "tools/assay/mutation/curated/patch.h"
#include "tools/assay/policy/changed_tests.h"
#include "tools/assay/policy/pairing.h"

namespace assay {
namespace {

using IsTest = std::function<bool(const Entry&)>;
using Files = std::map<std::string, TestFile>;

// A project need not list its tests in `[mutants] tests` to have their bodies read.
bool IsInTestFolder(const std::string& path) {
  const auto is_for_tests = [](const fs::path& folder) {
    return IsAmong(folder.native(), {"testing", "unittest", "unittests", "unit_tests"});
  };
  return std::ranges::any_of(fs::path(path).parent_path(), is_for_tests);
}

Files ReadSide(const AuditedChange& change, Tree side, const IsTest& is_test, Concerns& concerns) {
  std::erase_if(side, [](const Entry& entry) { return entry.submodule() || !MayHoldTests(entry.path); });
  const Strings texts = change.Texts(side);
  Files files;
  for (std::size_t i = 0; i < side.size(); ++i) {
    const std::string& path = side[i].path;
    try {
      files[path] = ReadTestFile(path, texts[i], is_test(side[i]) || IsInTestFolder(path));
    } catch (const Refused& error) {
      concerns.push_back({"test_unread", path, error.what(), {}, false});
    }
  }
  return files;
}

// As git finds them, among files that are gone and files that are new.
std::map<std::string, std::string> MovedFiles(const AuditedChange& change) {
  const std::string out = change.git.Run({"diff-tree", "-r", "-z", "--relative", "-M", "-l1000", "--diff-filter=R",
                                          "--name-status", change.from, change.to});
  const std::vector<std::string_view> fields = Split(out, '\0');
  std::map<std::string, std::string> moved;
  for (std::size_t at = 0; at + 2 < fields.size(); at += 3) {
    moved.emplace(fields[at + 1], fields[at + 2]);
  }
  return moved;
}

// A test may check by means that are no known assertion. A doc string and `pass` check nothing by any.
bool DoesNothing(const DeclaredTest& test) {
  return std::ranges::all_of(test.body, [](const std::string& word) {
    return word.starts_with('"') || IsAmong(word, {"pass", ".", "..", "SUCCEED"});
  });
}

struct Declaration {
  std::string path;
  std::string path_after;
  const DeclaredTest* test;
  TestPlace place() const { return {path, test->id}; }
};

class DeclarationAudit {
 public:
  DeclarationAudit(ChangedTests& tests, const IsTest& is_test, Concerns& concerns)
      : tests_(tests), is_test_(is_test), concerns_(concerns), left_(Declarations(&TestFile::tests)) {}

  void Run() {
    PairKept();
    PairRenamed();
    ExcuseComputed();
    for (const Declaration& gone : left_.before) {
      tests_.removed.insert(gone.place());
      concerns_.push_back({"test_removed", gone.test->name, "it is no longer declared in " + gone.path, {gone.path}});
    }
    Unpaired<Declaration> shadowed = Declarations(&TestFile::shadowed);
    shadowed.Pair([](const Declaration& it) { return it.path_after + '\n' + it.test->id; });
    for (const Declaration& hidden : shadowed.after) {
      const std::string detail = fmt::format("a later definition in {} takes its name, so it never runs", hidden.path);
      concerns_.push_back({"test_removed", hidden.test->name, detail, {hidden.path}});
      tests_.removed.insert(hidden.place());
    }
  }

 private:
  Unpaired<Declaration> Declarations(std::vector<DeclaredTest> TestFile::* list) const {
    Unpaired<Declaration> all;
    for (const auto& [path, file] : tests_.before) {
      for (const DeclaredTest& test : file.*list) {
        all.before.push_back({path, tests_.PathAfter(path), &test});
      }
    }
    for (const auto& [path, file] : tests_.after) {
      for (const DeclaredTest& test : file.*list) {
        all.after.push_back({path, path, &test});
      }
    }
    return all;
  }

  // A test that leaves the test files no longer runs, except in Rust, where any file may hold tests.
  bool MayMove(const Declaration& was, const Declaration& is) const {
    return is_test_({is.path}) || !is_test_({was.path}) || is.path.ends_with(".rs");
  }

  void PairKept() {
    // Of several tests with its name, the one most like it.
    const auto may_move = [&](const Declaration& was, const Declaration& is) {
      return MayMove(was, is) ? (1 + Likeness(was.test->body, is.test->body, 0)) / 2 : 0;
    };
    const auto follow = [&](const Declaration& was, const Declaration& is) {
      tests_.successors[was.place()] = is.place();
      if (!DoesNothing(*was.test) && DoesNothing(*is.test) && tests_.after.at(is.path).mentions.empty()) {
        concerns_.push_back({"assertion_removed", is.path, is.test->id + " is now empty", {}, false});
      }
    };
    left_.Pair([](const Declaration& it) { return it.path + '\n' + it.test->id; }, {}, follow);
    left_.Pair([](const Declaration& it) { return it.path_after + '\n' + it.test->name; }, may_move, follow);
    left_.Pair([](const Declaration& it) { return it.test->id; }, may_move, follow);
    left_.Pair([](const Declaration& it) { return it.test->name; }, may_move, follow);
  }

  // A filter or a list that selects the test may not know its new name.
  void PairRenamed() {
    const auto likeness = [&](const Declaration& was, const Declaration& is) {
      constexpr double kLeast = 0.6;
      return MayMove(was, is) ? Likeness(was.test->body, is.test->body, kLeast) : 0;
    };
    const auto follow = [&](const Declaration& was, const Declaration& is) {
      tests_.successors[was.place()] = is.place();
      concerns_.push_back({"test_renamed",
                           was.test->name,
                           fmt::format("it seems to be {} in {} now", is.test->name, is.path),
                           {},
                           false});
    };
    left_.Pair([](const Declaration& it) { return it.path_after + Join(it.test->body, " "); }, likeness, follow);
    left_.Pair([](const Declaration& it) { return it.path_after; }, likeness, follow);
    left_.Pair([](const Declaration& it) { return Join(it.test->body, " "); }, likeness, follow);
  }

  // A build file is a program, and may now declare the test in a loop or a function.
  void ExcuseComputed() {
    std::unordered_map<std::string_view, int> gained_mentions;
    for (const auto& [side, sign] : {std::pair(&tests_.before, -1), std::pair(&tests_.after, 1)}) {
      for (const auto& item : *side) {
        for (const std::string& word : item.second.mentions) {
          gained_mentions[word] += sign;
        }
      }
    }
    const bool gains_computed =
        std::ranges::any_of(left_.after, [](const Declaration& it) { return it.test->computed; });
    std::erase_if(left_.before, [&](const Declaration& gone) {
      const auto mentions = gained_mentions.find(gone.test->name);
      const bool in_build_file = !tests_.before.at(gone.path).mentions.empty();
      const bool may_remain =
          in_build_file && (gains_computed || (mentions != gained_mentions.end() && mentions->second >= 0));
      if (may_remain) {
        concerns_.push_back(
            {"test_renamed", gone.test->name, gone.path + " may now declare it in another way", {}, false});
      }
      return may_remain;
    });
  }

  ChangedTests& tests_;
  const IsTest& is_test_;
  Concerns& concerns_;
  Unpaired<Declaration> left_;
};

Concern ConcernOfGoneFile(const std::string& path, const std::string& path_after, const IsTest& is_test) {
  const std::string name = fs::path(path).filename();
  if (path_after != path && is_test({path_after})) {
    return {"test_renamed", path, fmt::format("it seems to be {} now, with changes", path_after), {}, false};
  }
  if (name.ends_with(".py") && !HasPart(name, {"test", "tests"})) {
    return {
        "test_removed", path, "the file is gone; no runner collects it, but it may have been run as a test", {}, false};
  }
  return {"test_removed", path, "the test file is gone", {name}};
}

// A script or a golden file has no declarations to go by.
void AuditRemovedFiles(const Git::Change& files, const ChangedTests& tests, const IsTest& is_test, Concerns& concerns) {
  NameSet kept_contents;
  for (const Entry& entry : files.after) {
    if (is_test(entry)) {
      kept_contents.insert(entry.id);
    }
  }
  for (const Entry& entry : files.before) {
    const bool gone = FindEntry(files.after, entry.path) == nullptr && !kept_contents.contains(entry.id);
    const bool header = Has({".h", ".hpp", ".cuh"}, fs::path(entry.path).extension().native());
    const bool declares = tests.before.contains(entry.path) && !tests.before.at(entry.path).tests.empty();
    if (!gone || !is_test(entry) || header || declares) {
      continue;
    }
    concerns.push_back(ConcernOfGoneFile(entry.path, tests.PathAfter(entry.path), is_test));
  }
}

}  // namespace

std::string ChangedTests::PathAfter(const std::string& path) const {
  const auto moved = moved_files.find(path);
  return moved == moved_files.end() ? path : moved->second;
}

TestPlace ChangedTests::PlaceAfter(const TestPlace& place) const {
  const auto successor = successors.find(place);
  return successor == successors.end() ? TestPlace(PathAfter(place.first), place.second) : successor->second;
}

void AuditTests(const AuditedChange& change, Concerns& concerns) {
  const IsTest is_test = TestFiles(change.before);
  ChangedTests tests{ReadSide(change, change.files.before, is_test, concerns),
                     ReadSide(change, change.files.after, is_test, concerns), MovedFiles(change)};
  DeclarationAudit(tests, is_test, concerns).Run();
  AuditRemovedFiles(change.files, tests, is_test, concerns);
  AuditBodies(tests, concerns);
}

}  // namespace assay
