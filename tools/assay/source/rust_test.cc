#include "tools/assay/source/rust.h"

#include <gmock/gmock.h>

#include <random>

#include "tools/assay/source/settings.h"
#include "tools/assay/source/test_file.h"

namespace assay::test {
namespace {

std::string Flat(std::string_view text) {
  const Tokens tokens(text, Syntax::kRust);
  return Join(tokens.Words(tokens.All()), " ");
}

TEST(RustTests, TakeThePlaceOfAnotherFilesTestsAndLeaveItsCode) {
  const std::string code = R"(fn f<'a>() -> char { '}' } /// Old.
    #[test] fn old() { let _ = r#"}"#; }
    mod inner { const N: S = S { n: 1 }; #[cfg(test)] mod tests { fn old() {} } }
    impl S { fn m() { 1 } }
    #[cfg(not(test))] fn real() { 1 }
    #[cfg(any(test, unix))] fn either() { 1 })";
  const std::string tests = R"(fn f() { 2 } // #[test] fn no() {}
    #[tokio::test] async fn bare() {}
    pub mod inner { const N: u8 = 2; #[cfg(all(unix, test))] mod tests; }
    impl S { fn m() { 2 } #[cfg(test)] fn probe() {} }
    mod absent { #[test] fn lost() {} }
    #[cfg(not(test))] fn real() { 2 }
    #[cfg(any(test, unix))] fn either() { 2 })";
  const std::string both = WithRustTests(code, tests);
  EXPECT_EQ(Flat(both), Flat(R"(fn f<'a>() -> char { '}' }
    mod inner { const N: S = S { n: 1 }; #[cfg(all(unix, test))] mod tests; }
    impl S { fn m() { 1 } #[cfg(test)] fn probe() {} }
    #[cfg(not(test))] fn real() { 1 }
    #[cfg(any(test, unix))] fn either() { 1 }
    #[tokio::test] async fn bare() {})"));
  EXPECT_FALSE(Contains(both, "///"));
}

TEST(RustTests, AreTheSameWhateverTheCodeAndTheLayout) {
  EXPECT_EQ(RustTestCode("fn f() { 1 }\n#[test] fn t() { f(); }"),
            RustTestCode("\xEF\xBB\xBF#[test]\r\nfn t() {\r\n  f(); // Once.\r\n}\r\nfn f() { 2 }"));
  EXPECT_NE(RustTestCode("#[test] fn t() { f(1); }"), RustTestCode("#[test] fn t() { f(2); }"));
}

TEST(RustTests, MayBeModulesInOtherFiles) {
  EXPECT_THAT(RustTestModules("src/a.rs", "mod b; #[cfg(test)] mod checks; #[cfg(test)] #[path = \"x.rs\"] mod y;"),
              testing::IsSupersetOf({"src/a/checks.rs", "src/a/checks/", "src/x.rs"}));
  EXPECT_THAT(RustTestModules("src/lib.rs", "mod b; #[cfg(not(test))] mod c;"), testing::IsEmpty());
}

TEST(SourceText, OfAnyShapeIsReadAndItsTestsStayInsideIt) {
  const auto pieces = Split(
      "(|)|[|]|{|}|,|;|:|=|<|\n|\n  "
      "|\"a\"|'|\\|#|!|@|1e-3|tol|for|in|if|def|class|test|fn|mod|#[test]|#[cfg(test)]|assert|"
      "TEST(A,B)|TEST_CASE|Types|parametrize|Values|skip|name|add_test|set|foreach|cc_test|/*|r#|R\"",
      '|');
  std::mt19937 random(20);
  for (int round = 0; round < 300; ++round) {
    std::string text;
    for (int i = 0; i < 30; ++i) {
      text.append(pieces[random() % pieces.size()]).append(" ");
    }
    for (const char* path : {"a.cc", "a.rs", "test_a.py", "CMakeLists.txt", "meson.build", "BUILD"}) {
      for (const DeclaredTest& test : ReadTestFile(path, text, true).tests) {
        EXPECT_LT(test.span.first, test.span.end) << text;
      }
    }
    EXPECT_LE(WithRustTests(text, "").size(), text.size()) << text;
    EXPECT_LE(ReadSettings(text).size(), text.size()) << text;
  }
}

}  // namespace
}  // namespace assay::test
