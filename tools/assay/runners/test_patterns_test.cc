#include "tools/assay/runners/test_patterns.h"

#include <gtest/gtest.h>

namespace assay {
namespace {

const Strings kWritten = {"A.b", "A.*",   "*.c",       "*gpu*",      "A.*gpu*[1]",     "*",      "**",
                          "A.?", "a b*c", "t/a.py::f", "t/a.py::g*", "t/a.py::h[x/y]", "A.b*.b", ""};
const Strings kTests = {"A.b", "A.bb",  "B.c",   "B.cc",     "A.on_gpu[1]", "A.on_gpu1", "gpu", "B.gp",
                        "A.?", "a b c", "t.a.f", "t.a.g[2]", "t.a.h[x/y]",  "A.b.b",     ""};

TEST(TestPatterns, NameExactlyTheTestsThatOneOfThemMatches) {
  const auto matches = [](const std::string& written, const std::string& test) {
    return !test.empty() && MatchesStars(DottedName(written), test);
  };
  for (const std::string& first : kWritten) {
    for (const std::string& second : kWritten) {
      const TestPatterns patterns({first, second});
      for (const std::string& test : kTests) {
        EXPECT_EQ(!patterns.Naming(test).empty(), matches(first, test) || matches(second, test))
            << first << " and " << second << " for " << test;
      }
    }
  }
}

TEST(TestPatterns, OnlyAStarIsSpecial) {
  for (const char* pattern : {"a[1]?b", "*", "a*", "*b", "a*]*b", "a**[1]?b*"}) {
    EXPECT_TRUE(MatchesStars(pattern, "a[1]?b")) << pattern;
  }
  for (const char* pattern : {"", "a1?b", "a[1]?", "*a", "b*", "a*b*b", "a[1]?*?b", "*b*a*"}) {
    EXPECT_FALSE(MatchesStars(pattern, "a[1]?b")) << pattern;
  }
}

TEST(TestPatterns, AFunctionAClassOrAFileStandsForItsCases) {
  for (const char* written : {"t/a.py::Suite::f", "t.a.Suite.f", "*.f", "t/a.py::Suite", "t/a.py"}) {
    EXPECT_TRUE(NamesTest(written, "t.a.Suite.f[1.5-x]")) << written;
  }
  for (const char* written : {"t/a.py::Suite::f[2]", "t/a.py::Sui", "t/a.py::f", "t.a", "t/ab.py"}) {
    EXPECT_FALSE(NamesTest(written, "t.a.Suite.f[1.5-x]")) << written;
  }
}

}  // namespace
}  // namespace assay
