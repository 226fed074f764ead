// The shape of tools/assay: its folders include each other in one direction only, and only runners/ tells one runner
// from another. Tests and benchmarks are no part of the program, and may do both.
#include <map>

#include "gates/harness/support.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/runners/runner.h"

namespace assay::test {
namespace {

using Sources = std::map<std::string, std::string>;                          // The text of each path below tools/assay.
using Includes = std::map<std::string, std::map<std::string, std::string>>;  // From, to, and a file that does it.

bool IsProgramSource(const std::string& path) {
  const bool test = path.ends_with("_test.cc") || path.ends_with("_bench.cc");
  return !test && (path.ends_with(".cc") || path.ends_with(".h"));
}

Sources HarnessSources() {
  const fs::path root = gates::SourceFolder() / "tools/assay";
  Sources sources;
  Walk(root, [&](const std::string& path, const FileStat&) {
    if (IsProgramSource(path)) {
      sources[path] = ReadFile(root / path);
    }
    return true;
  });
  return sources;
}

// The file that an #include names, by its path from the repository's root or from the including file.
std::string Resolved(const std::string& includer, std::string_view written) {
  if (Consume(written, "tools/assay/")) {
    return fs::path(written).lexically_normal();
  }
  return (fs::path(includer).parent_path() / written).lexically_normal();
}

Includes FolderIncludes(const Sources& sources) {
  Regex include(R"re((?m)^\s*#\s*include\s*["<]([^">]+))re");
  Includes includes;
  for (const auto& [path, text] : sources) {
    const std::string from = fs::path(path).parent_path();
    for (std::size_t at = 0; include.Search(text, at); at = include.End()) {
      const std::string header = Resolved(path, include.Group(1));
      const std::string to = fs::path(header).parent_path();
      if (sources.contains(header) && to != from) {
        includes[from].emplace(to, path);
      }
    }
  }
  return includes;
}

bool Reaches(const Includes& includes, const std::string& from, const std::string& goal, NameSet& seen) {
  if (from == goal) {
    return true;
  }
  if (!seen.insert(from).second || !includes.contains(from)) {
    return false;
  }
  return std::ranges::any_of(includes.at(from),
                             [&](const auto& next) { return Reaches(includes, next.first, goal, seen); });
}

Strings IncludesInCycles(const Sources& sources) {
  const Includes includes = FolderIncludes(sources);
  Strings found;
  for (const auto& [from, targets] : includes) {
    for (const auto& [to, file] : targets) {
      if (NameSet seen; Reaches(includes, to, from, seen)) {
        found.push_back(fmt::format("{} includes {}/", file, to));
      }
    }
  }
  return found;
}

// A statement counts when it speaks of a runner, spells the name of one, and compares or looks up something.
Strings BranchesOnRunnerNames(const Sources& sources) {
  Regex statement(R"re((?:"(?:[^"\\\n]|\\.)*+"|[^;{]|\{(?!\n))++)re");
  Regex runner("(?i)runner");
  Regex name(fmt::format("\"({})\"", ReplaceAll(ReplaceAll(RunnerNames(), ", ", "|"), " or ", "|")));
  Regex choice(R"re([=!]=|\b(Has|Contains|IsOneOf|contains|starts_with|ends_with|compare|find|count|at)\()re");
  Strings found;
  for (const auto& [path, text] : sources) {
    if (path.starts_with("runners/")) {
      continue;
    }
    for (std::size_t at = 0; statement.Search(text, at); at = statement.End()) {
      const std::string_view code = statement.Group(0);
      if (name.Search(code) && runner.Search(code) && choice.Search(code)) {
        found.push_back(fmt::format("{}: {}", path, name.Group(1)));
      }
    }
  }
  return found;
}

TEST(Layout, NoFolderIsInAnIncludeCycle) {
  const Sources sources = HarnessSources();
  ASSERT_TRUE(FolderIncludes(sources)["cli"].contains("runners"));
  EXPECT_THAT(IncludesInCycles(sources), IsEmpty());
}

TEST(Layout, ACycleIsFoundAtAnyLengthAndThroughSubfolders) {
  Sources sources = {{"a/x.h", "#include \"tools/assay/a/sub/y.h\"\n"},
                     {"a/sub/y.h", "#include \"../../b/z.h\"\n"},
                     {"b/z.h", "#include <map>\n#include \"tools/assay/b/w.h\"\n"},
                     {"b/w.h", ""},
                     {"c/v.cc", "#include \"tools/assay/a/x.h\"\n"}};
  EXPECT_THAT(IncludesInCycles(sources), IsEmpty());
  sources["b/z.cc"] = "#include \"tools/assay/a/x.h\"\n";
  EXPECT_THAT(IncludesInCycles(sources),
              ElementsAre("a/x.h includes a/sub/", "a/sub/y.h includes b/", "b/z.cc includes a/"));
}

TEST(Layout, OnlyRunnersBranchOnARunnersName) {
  const Sources sources = HarnessSources();
  ASSERT_TRUE(sources.contains("cli/shared.cc"));
  EXPECT_THAT(BranchesOnRunnerNames(sources), IsEmpty());
}

TEST(Layout, ABranchIsFoundHoweverItIsWritten) {
  for (const char* code : {"if (gate.rules.runner == \"ctest\") {\n", "return \"ctest\" !=\n    runner.name;",
                           "bool b = Has({\"ctest\", \"other\"}, *runner_);"}) {
    EXPECT_THAT(BranchesOnRunnerNames({{"run/a.cc", code}, {"runners/a.cc", code}}), ElementsAre("run/a.cc: ctest"));
  }
  for (const char* code : {"rules.runner = \"ctest\";", "if (word == \"cargo\") {\n  Use(runner);"}) {
    EXPECT_THAT(BranchesOnRunnerNames({{"run/a.cc", code}}), IsEmpty());
  }
}

}  // namespace
}  // namespace assay::test
