#include "tools/assay/base/glob.h"

#include <gtest/gtest.h>

#include <random>

#include "tools/assay/testing/project.h"

namespace assay {
namespace {

TEST(Globs, AgreeWithGitOnSeededPatterns) {
  std::mt19937 random(7);
  const auto pick = [&](const Strings& from) { return from[random() % from.size()]; };
  const auto path_of = [&](const Strings& parts) {
    std::string path = pick(parts);
    while (random() % 2 == 0 && path.size() < 12) {
      path += "/" + pick(parts);
    }
    return path;
  };
  const test::Project project;
  int matches = 0;
  for (int round = 0; round < 150; ++round) {
    Strings patterns, paths;
    for (int i = 0; i < 3; ++i) {
      patterns.push_back(pick({"", "", "!"}) + pick({"", "/"}) +
                         path_of({"a", "b", "*", "**", "*.c", "?", "[ab]*", "[!a]", "a.c", "a\\ b"}) +
                         pick({"", "", "/"}));
    }
    for (int i = 0; i < 30; ++i) {
      paths.push_back(path_of({"a", "b", "ab", "a.c", "x.c", "a b"}));
    }
    project.Write(".gitignore", Join(patterns, "\n") + "\n");
    const std::string ignored =
        "\n" +
        Capture({{"git", "check-ignore", "--no-index", "--stdin"}, project.root(), project.env, Join(paths, "\n")}).out;
    const Globs globs(patterns);
    for (const std::string& path : paths) {
      ASSERT_EQ(globs.Matches(path), Contains(ignored, "\n" + path + "\n")) << Join(patterns, " ") << " on " << path;
      matches += globs.Matches(path);
      for (std::size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
        const std::string folder = path.substr(0, end);
        ASSERT_TRUE(globs.Matches(path) ? globs.MayMatchInside(folder) : !globs.MatchesAllInside(folder))
            << Join(patterns, " ") << " on " << path;
      }
    }
  }
  EXPECT_GT(matches, 500);
}

TEST(Globs, ALiteralPatternMatchesItsPathAlone) {
  const Globs globs({LiteralPattern("a [1]*.c")});
  EXPECT_TRUE(globs.Matches("a [1]*.c"));
  EXPECT_FALSE(globs.Matches("a 1x.c"));
  EXPECT_FALSE(globs.Matches("d/a [1]*.c"));
}

}  // namespace
}  // namespace assay
