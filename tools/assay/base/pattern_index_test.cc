#include "tools/assay/base/pattern_index.h"

#include <gmock/gmock.h>

namespace assay {
namespace {

TEST(GlobLists, MatchWhatTheirListsDoOneByOne) {
  const Strings patterns = {"*",        "a",    "a/",     "/a",      "*.c",     "a/**",  "**/b",
                            "a/**/b.c", "a?",   "[ab].c", "[!]x]b",  "a[",      "\\*",   "a\\ ",
                            "ab  ",     "\\!a", "x/*/ab", "[a]/[b]", "\\[a]/b", "b\\.c", "[[:alpha:]]b"};
  const Strings paths = {"a",  "b",  "ab", "a/b",   "x/a/b",  "a/x/y/b.c", "b.c", "*",
                         "a ", "a[", "!a", "[a]/b", "x/y/ab", "x/ab/c",    "ba"};
  for (const std::string& pattern : patterns) {
    for (const Strings& list : {Strings{pattern}, Strings{pattern, "!b.c"}}) {
      const GlobLists lists({list, {"elsewhere/a*"}});
      for (const std::string& path : paths) {
        EXPECT_EQ(lists.AnyMatches(path), Globs(list).Matches(path)) << Join(list) << " on " << path;
      }
    }
  }
}

TEST(PatternKeys, APathLeadsOnlyToPatternsThatShareItsRareText) {
  std::vector<Strings> lists;
  for (int i = 0; i < 2000; ++i) {
    lists.push_back({fmt::format("build/reports/*-g{}.xml", i)});
  }
  const PatternKeys keys(lists);
  EXPECT_EQ(keys.In("build/reports/x-g77.xml"), keys.Of(lists[77]));
  EXPECT_THAT(keys.In("build/reports/other.xml"), testing::IsEmpty());
  EXPECT_EQ(keys.Of({"never given"}), std::nullopt);
}

}  // namespace
}  // namespace assay
