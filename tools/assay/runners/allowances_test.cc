#include "tools/assay/runners/allowances.h"

#include <gtest/gtest.h>

#include "tools/assay/runners/runner.h"

namespace assay {
namespace {

const Strings kWritten = {"A.b", "A.*",   "*.c",       "*gpu*",      "A.*gpu*[1]",     "*",      "**",
                          "A.?", "a b*c", "t/a.py::f", "t/a.py::g*", "t/a.py::h[x/y]", "A.b*.b", ""};
const Strings kTests = {"A.b", "A.bb",  "B.c",   "B.cc",     "A.on_gpu[1]", "A.on_gpu1", "gpu", "B.gp",
                        "A.?", "a b c", "t.a.f", "t.a.g[2]", "t.a.h[x/y]",  "A.b.b",     ""};

TEST(Allowances, CoverExactlyTheTestsThatOneOfThemNames) {
  for (const std::string& first : kWritten) {
    for (const std::string& second : kWritten) {
      const Allowances allowances({.allow_skip = {{first, "why"}, {second, "why"}}});
      for (const std::string& test : kTests) {
        EXPECT_EQ(allowances.Cover(test), NamesTest(first, test) || NamesTest(second, test))
            << first << " and " << second << " for " << test;
      }
    }
  }
}

}  // namespace
}  // namespace assay
