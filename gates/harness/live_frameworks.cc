// Real runs of Catch2, doctest, Meson, the sanitizers and valgrind get the verdict that they deserve.
#include "gates/harness/support.h"
#include "tools/assay/runners/judge.h"

namespace assay::test {
namespace {

// All but the good tests are hidden, so they run only when they are asked for.
constexpr const char* kCatch2Tests = R"(
#include <csignal>
#include <cstdio>
#include <cstdlib>
TEST_CASE("adds", "[good]") { CHECK(1 + 1 == 2); CHECK(2 + 2 == 4); }
TEST_CASE("-odd, [name] \"quoted\" <x>", "[good]") {
  SECTION("a") { std::printf("an open line"); CHECK(true); }
  SECTION("b") { CHECK(true); }
}
TEST_CASE("fails, and has a name that is too long for the console to print it on one line of its own", "[.bad]") {
  SECTION("inside") { CHECK(1 + 1 == 3); }
}
TEST_CASE("crashes", "[.]") { std::raise(SIGKILL); }
TEST_CASE("exits", "[.]") { std::fflush(stdout); std::_Exit(0); }
TEST_CASE("may fail", "[.][!mayfail]") { CHECK(1 == 2); }
TEST_CASE("prints", "[.]") { std::puts("SKIP: no model"); }
#ifdef SKIP
TEST_CASE("skips", "[.]") { SKIP("Skipping: no second card"); }
#endif
)";

constexpr const char* kDoctestTests = R"(
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
TEST_CASE("adds") { CHECK(1 + 1 == (std::getenv("BREAK") ? 3 : 2)); WARN(false); }
TEST_CASE("odd, [name]") { SUBCASE("a") { std::printf("an open line"); } SUBCASE("b") { CHECK(true); } }
SCENARIO("ends") {
  if (std::getenv("CRASH")) std::raise(SIGKILL);
  if (std::getenv("EXIT")) std::exit(0);
}
TEST_CASE("may fail" * doctest::may_fail()) { CHECK(!std::getenv("TOLERATE")); }
TEST_CASE("skips" * doctest::skip(std::getenv("NO_CARD") != nullptr)) {}
)";

// Each is compiled once, when a test first asks for it.
fs::path Compiled(const std::string& name, const std::string& source, const std::string& flags) {
  static const Project kWorkshop;
  if (!Stat(kWorkshop.root() / name)) {
    kWorkshop.Write(name + ".cc", source);
    kWorkshop.Must(fmt::format("c++ -O0 {0}.cc -o {0} {1}", name, flags));
  }
  return kWorkshop.root() / name;
}

class Frameworks : public InProject {
 public:
  // Makes it build/t, which runs in place.
  void Use(const fs::path& program) { Must("mkdir -p build; cp " + ShellQuote(program.native()) + " build/t"); }

  GateResult RunWith(const std::string& runner, const std::string& command, const std::string& keys = "") {
    Gate(fmt::format("runner = '{}'\nin_place = true\ncommand = '''{} '''\n{}", runner, command, keys));
    return RunGate();
  }

  // "VERDICT PASSED/FAILED/SKIPPED REASON".
  std::string Judged(const std::string& runner, const std::string& command, const std::string& keys = "") {
    const GateResult result = RunWith(runner, command, keys);
    return fmt::format("{} {}/{}/{} {}", Name(result.verdict), result.passed, result.failed, result.skipped,
                       result.reason);
  }

  TestResult FirstFailure(const std::string& runner, const std::string& command, const std::string& keys = "") {
    Judge judge({runner});
    judge.LogFile(root() / RunWith(runner, command, keys).log);
    const Judgement judgement = judge.Finish({});
    const auto failure = std::ranges::find(judgement.tests, TestOutcome::kFailed, &TestResult::outcome);
    return judgement.tests.at(failure - judgement.tests.begin());
  }

  std::string UnderCtest(const std::string& arguments, const std::string& keys = "") {
    Write("build/CTestTestfile.cmake", fmt::format("add_test(t ./t {})\n", arguments));
    return Judged("ctest", "ctest --test-dir build --output-on-failure", keys);
  }

  // `tests` are lines of meson.build, in which `t` is the program.
  void SetUpMeson(const std::string& tests) {
    Write("meson.build", "project('p')\nt = find_program('build/t')\n" + tests);
    Must("meson setup build/m");
  }

  std::string UnderMeson(const std::string& tests, const std::string& keys = "") {
    return Judged("junit", "meson test --no-rebuild -C build/m " + tests,
                  "report = 'build/m/meson-logs/testlog.junit.xml'\n" + keys);
  }

  // What the program prints when only these tests are selected.
  std::string Selecting(const std::string& runner, const Strings& tests) {
    Command command{.script = "build/t"};
    Env variables = {{"PWD", root()}};
    EXPECT_TRUE(SelectTests({runner}, {tests, true}, command, variables));
    return Must(command.script);
  }
};

class Catch2 : public Frameworks, public testing::WithParamInterface<int> {
 public:
  void SetUp() override {
    const std::string caches = Lookup(env, "XDG_CACHE_HOME");
    const fs::path prefix = fs::path(caches.empty() ? Lookup(env, "HOME") + "/.cache" : caches) / "assay/catch2";
    const bool is_new = GetParam() == 3;
    const fs::path header =
        is_new ? prefix / "include/catch2/catch_test_macros.hpp" : fs::path("/usr/include/catch2/catch.hpp");
    if (!Stat(header)) GTEST_SKIP() << "Catch2 " << GetParam() << " is not installed";
    const std::string flags = is_new ? fmt::format("-I{0}/include -L{0}/lib -Wl,-rpath,{0}/lib -lCatch2Main -lCatch2",
                                                   ShellQuote(prefix.native()))
                                     : "-lCatch2WithMain";
    Use(Compiled(fmt::format("catch{}", GetParam()), fmt::format("#include \"{}\"{}", header.native(), kCatch2Tests),
                 flags));
  }
};
INSTANTIATE_TEST_SUITE_P(Version, Catch2, testing::Values(2, 3), testing::PrintToStringParamName());

TEST_P(Catch2, EachEndingHasItsVerdict) {
  const auto of = [&](const std::string& tests) { return Judged("catch2", "build/t " + tests); };
  EXPECT_EQ(Judged("catch2", "build/t", R"(require_tests = ['adds', '-odd, [name] "quoted" <x>'])"), "pass 2/0/0 ");
  EXPECT_THAT(of("'adds,[bad]' || true"), Is("fail 1/1/0", "one line of its own"));
  EXPECT_THAT(of("crashes"), Is("fail 0/1/0", "crashes"));
  EXPECT_THAT(of("exits"), Is("not_measured", "exits started and gave no result"));
  EXPECT_EQ(of("'adds,may fail'"), "not_measured 1/0/1 skipped: may fail (expected to fail)");
  EXPECT_EQ(of("adds,prints"), "not_measured 1/0/1 skipped: prints (SKIP: no model)");
  EXPECT_THAT(of("typo"), Is("not_measured", "zero tests"));
  EXPECT_THAT(of("--list-tests || true"), Is("not_measured", "no Catch2 summary"));

  EXPECT_THAT(Selecting("catch2", {"-odd, [name] \"quoted\" <x>", "adds"}), HasSubstr("4 assertions in 2 test cases"));
}

TEST_P(Catch2, AResultHasItsTimeAndItsAssertion) {
  for (const std::string command : {"build/t '[bad]'", "build/t '[bad]' | cat"}) {
    const auto result = FirstFailure("catch2", command);
    EXPECT_THAT(result.test, AllOf(StartsWith("fails, and"), testing::EndsWith("on one line of its own")));
    EXPECT_THAT(result.reason, AllOf(HasSubstr(".cc:11"), HasSubstr("1 + 1 == 3"), HasSubstr("2 == 3")));
    EXPECT_EQ(result.seconds > 0, !command.ends_with("cat"));
  }
}

TEST_P(Catch2, SeveralProgramsAndOwnReportersAreRead) {
  Must("cp build/t build/u");
  Script("both", "build/t adds; build/u '[good]'");
  const std::string both = "require_tests = ['t > adds', 'u > adds']";
  EXPECT_EQ(Judged("catch2", "cd build && ./t adds -d no && ./u '[good]'", both), "pass 3/0/0 ");
  EXPECT_EQ(Judged("catch2", "for t in build/[tu]; do $t adds; done", both), "pass 2/0/0 ");
  EXPECT_THAT(Judged("catch2", "build/t exits; build/u adds"), Is("not_measured", "exits"));
  EXPECT_EQ(Judged("catch2", "./both"), "pass 3/0/0 ");
  EXPECT_EQ(Judged("catch2", "build/t adds -r xml -o build/r.xml", "report = 'build/r.xml'"), "pass 1/0/0 ");
  EXPECT_THAT(Judged("junit", "build/t -r junit -o $ASSAY_REPORT"), Is("pass"));
  EXPECT_THAT(Judged("junit", "build/t 'adds,may fail' -r junit -o $ASSAY_REPORT"),
              Is("not_measured 1/0/1", "may fail (expected to fail)"));
}

TEST_P(Catch2, IsJudgedUnderCtest) {
  EXPECT_EQ(UnderCtest("[good]"), "pass 2/0/0 ");
  EXPECT_THAT(UnderCtest("adds,[bad]"), Is("fail 1/1/0", "one line of its own"));
  EXPECT_EQ(UnderCtest("\"adds,may fail\""), "not_measured 1/0/1 skipped: t > may fail (expected to fail)");
  if (GetParam() == 2) {
    EXPECT_THAT(UnderCtest("typo"), Is("not_measured", "zero tests"));
    return;
  }
  const std::string by_name = "allow_skip = { skips = 'one card' }";
  const std::string by_reason = "allow_skip = [{ reason = 'second card', why = 'one card' }]";
  EXPECT_THAT(UnderCtest("exits"), Is("not_measured", "stopped before its summary"));
  EXPECT_THAT(UnderCtest("adds,skips"), Is("not_measured 1/0/1", "t > skips (Skipping: no second card)"));
  EXPECT_EQ(UnderCtest("adds,skips", by_name), "pass 1/0/1 ");
  EXPECT_EQ(Judged("catch2", "build/t adds,skips", by_reason), "pass 1/0/1 ");
  EXPECT_THAT(Judged("catch2", "build/t skips"), Is("not_measured 0/0/1", "no second card"));
  EXPECT_EQ(Judged("junit", "build/t adds,skips -r junit -o $ASSAY_REPORT", by_reason), "pass 1/0/1 ");
  Write(
      "build/CTestTestfile.cmake",  // As catch_discover_tests writes it.
      "add_test(adds ./t adds)\nadd_test(skips ./t skips)\nset_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 4)");
  EXPECT_EQ(Judged("ctest", "ctest --test-dir build", by_reason), "pass 1/0/1 ");
}

TEST_P(Catch2, AnExitInsideATestIsSeenOnTheConsole) {
  const auto stopped = Is("not_measured", "stopped before its summary");
  const auto plain = [&](const std::string& command) { return Judged("plain", command, "pass_line = '^ok'"); };
  EXPECT_THAT(UnderCtest("adds,exits"), stopped);
  EXPECT_THAT(plain("build/t exits; echo ok"), stopped);
  EXPECT_THAT(plain("for n in adds exits; do build/t $n; done; echo ok"), stopped);
  EXPECT_THAT(plain("ctest --test-dir build -V; echo ok"), stopped);
  EXPECT_THAT(Judged("catch2", "build/t exits | cat; build/t adds"), stopped);
  EXPECT_THAT(plain("build/t exits >/dev/null; echo ok"), Is("not_measured", "output hidden"));
  EXPECT_THAT(Judged("catch2", "build/t exits -o /dev/null; build/t adds"), Is("not_measured", "output hidden"));
  EXPECT_EQ(plain("build/t adds >/dev/null; build/t adds | grep -c .; build/t --list-tests || true\n"
                  "if false; then build/t adds; else build/t adds || build/t adds; fi; echo ok"),
            "pass 1/0/0 ");
  REQUIRE_PROGRAM("meson");
  SetUpMeson("test('good', t, args: 'adds')\ntest('early', t, args: 'exits')");
  EXPECT_EQ(UnderMeson("good"), "pass 1/0/0 ");
  EXPECT_THAT(UnderMeson(""), stopped);
}

TEST_P(Catch2, AnExitIsSeenBehindAScript) {
  const auto stopped = Is("not_measured", "stopped before its summary");
  Script("check", "t=$(dirname $0)/build/t; $t adds >/dev/null; $t adds; if true; then $t $1; fi; echo ok");
  EXPECT_EQ(Judged("plain", "./check adds", "pass_line = '^ok'"), "pass 1/0/0 ");
  EXPECT_THAT(Judged("plain", "./check exits", "pass_line = '^ok'"), stopped);
  EXPECT_THAT(Judged("catch2", "./check exits"), stopped);
  Write("build/CTestTestfile.cmake", "add_test(good ../check adds)\nadd_test(early ../check exits)\n");
  EXPECT_EQ(Judged("ctest", "ctest --test-dir build -R good"), "pass 2/0/0 ");
  EXPECT_THAT(Judged("ctest", "ctest --test-dir build -V"), stopped);
  EXPECT_THAT(Judged("plain", "ctest --test-dir build -R good; echo ok", "pass_line = '^ok'"),
              Is("not_measured", "output hidden"));
  EXPECT_EQ(Judged("plain", "ctest --test-dir build -V -R good; echo ok", "pass_line = '^ok'"), "pass 2/0/0 ");
  if (GetParam() == 2) {  // Version 3 is never silent.
    REQUIRE_PROGRAM("meson");
    SetUpMeson("test('early', find_program('check'), args: 'exits')");
    EXPECT_THAT(UnderMeson(""), stopped);
  }
}

class Doctest : public Frameworks {
 public:
  void SetUp() override {
    if (!Stat("/usr/include/doctest/doctest.h")) GTEST_SKIP() << "doctest is not installed";
    Use(Compiled("doctest", kDoctestTests, ""));
  }
  static std::string With(const std::string& variable) { return fmt::format("env = {{ {} = '1' }}\n", variable); }
};

TEST_F(Doctest, EachEndingHasItsVerdict) {
  const auto with = [&](const std::string& variable) { return Judged("doctest", "build/t", With(variable)); };
  EXPECT_EQ(Judged("doctest", "build/t", "require_tests = ['odd, [name]', 'Scenario: ends']"), "pass 5/0/0 ");
  EXPECT_EQ(with("BREAK"), "fail 4/1/0 1 test failed: adds");
  EXPECT_THAT(with("CRASH"), Is("fail 2/1/0", "Scenario: ends"));
  EXPECT_THAT(with("EXIT"), Is("not_measured", "Scenario: ends started and gave no result"));
  EXPECT_EQ(with("TOLERATE"), "not_measured 4/0/1 skipped: may fail (expected to fail)");
  EXPECT_EQ(with("NO_CARD"), "not_measured 4/0/1 skipped: skips (skipped)");
  EXPECT_THAT(Judged("doctest", "build/t -tc=typo"), Is("not_measured"));
  EXPECT_EQ(Judged("doctest", "build/t -tc=adds && build/t -tce=adds"), "pass 5/0/0 ");
  EXPECT_EQ(Judged("junit", "build/t -r=junit -o=$ASSAY_REPORT"), "pass 6/0/0 ");
  EXPECT_THAT(Selecting("doctest", {"odd, [name]", "Scenario: ends"}), HasSubstr("2 passed | 0 failed | 3 skipped"));

  const TestResult adds = FirstFailure("doctest", "build/t", With("BREAK"));
  EXPECT_THAT(adds.reason, AllOf(HasSubstr("doctest.cc:4"), HasSubstr("2 == 3"), Not(HasSubstr("WARN"))));
  EXPECT_GT(adds.seconds, 0);
}

TEST_F(Doctest, AFilterOfTheGatesCommandSkipsNothingAndHidesNoSkip) {
  EXPECT_EQ(Judged("doctest", "build/t -tce=adds"), "pass 4/0/0 ");
  EXPECT_EQ(Judged("doctest", "build/t -tce=adds", With("NO_CARD")), "not_measured 3/0/1 skipped: skips (skipped)");
  EXPECT_EQ(Judged("plain", "build/t -tce=adds", "pass_line = 'SUCCESS'"), "pass 1/0/0 ");
  EXPECT_EQ(Said(RunGate("--runner doctest -- build/t --test-case='odd\\, [name]'")), "pass");
}

TEST_F(Doctest, AFilterOnTheConsoleHidesNoSkip) {
  const auto plain = [&](const std::string& command, const std::string& keys = "") {
    return Judged("plain", command + "; echo; echo ok", "pass_line = '^ok'\n" + keys);
  };
  const std::string no_card = With("NO_CARD"), named = "not_measured 1/0/1 skipped: skips (skipped)";
  for (const std::string options : {"-tce=adds", "-tc=adds,skips", "-nss"}) {
    EXPECT_EQ(plain("build/t " + options), "pass 1/0/0 ") << options;
    EXPECT_EQ(plain("build/t " + options, no_card), named) << options;
  }
  const std::string may_hide = "allow_skip = [{ reason = 'output hidden', why = 'it is long' }]\n";
  for (const std::string options : {"--minimal", "-tce=adds >/dev/null"}) {
    EXPECT_THAT(plain("build/t " + options, With("EXIT")), Is("not_measured", "output hidden")) << options;
    EXPECT_EQ(plain("build/t " + options, may_hide), "pass 1/0/1 ") << options;
    EXPECT_EQ(plain("build/t " + options, may_hide + no_card), "not_measured 1/0/2 skipped: skips (skipped)")
        << options;
  }
  EXPECT_EQ(plain("for n in 'add*' 'odd*'; do build/t -tc=$n; done", no_card), "pass 1/0/0 ");
  EXPECT_EQ(plain("build/t -tc=adds; build/t", no_card), named);
  EXPECT_THAT(plain("NO_CARD=1 build/t -tce=adds"), Is("not_measured 1/0/1", "does not name"));
  EXPECT_THAT(Judged("junit", "build/t -r=junit -o=$ASSAY_REPORT", no_card), Is("not_measured", "skips (skipped)"));

  EXPECT_EQ(UnderCtest("-tce=adds", no_card), "not_measured 3/0/1 skipped: t > skips (skipped)");
  EXPECT_EQ(UnderCtest("-tce=adds", no_card + "allow_skip = { skips = 'one card' }"), "pass 3/0/1 ");
  EXPECT_EQ(UnderCtest("-tce=skip*", no_card), "pass 4/0/0 ");
}

TEST_F(Doctest, IsJudgedUnderCtest) {
  EXPECT_EQ(UnderCtest(""), "pass 5/0/0 ");
  EXPECT_EQ(UnderCtest("-tce=adds"), "pass 4/0/0 ");
  EXPECT_EQ(UnderCtest("", With("BREAK")), "fail 4/1/0 1 test failed: adds");
  EXPECT_THAT(UnderCtest("", With("NO_CARD")), Is("not_measured 4/0/1"));
  EXPECT_THAT(UnderCtest("", With("TOLERATE")), Is("not_measured 4/0/1", "may fail"));
  EXPECT_THAT(UnderCtest("", With("EXIT")), Is("not_measured", "stopped before its summary"));
  EXPECT_THAT(UnderCtest("-tc=typo"), Is("not_measured", "zero tests"));
}

TEST_F(Doctest, DiscoveredTestsLeaveEachOtherOutAndASkippedOneIsMissed) {
  const std::string discover =
      "cmake -DTEST_EXECUTABLE=$PWD/build/t -DTEST_WORKING_DIR=$PWD -DTEST_LIST=all -DTEST_ADD_LABELS=OFF "
      "-DCTEST_FILE=build/CTestTestfile.cmake -P /usr/lib/cmake/doctest/doctestAddTests.cmake";
  Must(discover);
  EXPECT_EQ(Judged("ctest", "ctest --test-dir build -V"), "pass 5/0/0 ");
  EXPECT_EQ(Judged("ctest", "ctest --test-dir build -R adds"), "pass 1/0/0 ");
  EXPECT_EQ(Judged("ctest", "ctest --test-dir build -E adds"), "pass 4/0/0 ");
  Must("NO_CARD=1 " + discover);
  EXPECT_THAT(Judged("ctest", "ctest --test-dir build", With("NO_CARD")),
              Is("not_measured 4/0/1", "no CTest test runs"));
  EXPECT_THAT(Judged("ctest", "ctest --test-dir build"), Is("not_measured 4/0/1", "no CTest test runs"));
  EXPECT_THAT(Judged("ctest", "ctest --test-dir build -E adds", With("NO_CARD")), Is("not_measured 3/0/1", "skips"));
  EXPECT_EQ(Judged("ctest", "ctest --test-dir build -R adds", With("NO_CARD")), "pass 1/0/0 ");
}

TEST_F(Doctest, AProgramOfWhichNothingIsDiscoveredIsASkip) {
  Must(
      "mkdir build/sub; NO_CARD=1 cmake -DTEST_EXECUTABLE=$PWD/build/t -DTEST_WORKING_DIR=$PWD -DTEST_LIST=card_TESTS "
      "-DTEST_SPEC=-tc=skips -DTEST_ADD_LABELS=OFF -DCTEST_FILE=build/sub/card.cmake "
      "-P /usr/lib/cmake/doctest/doctestAddTests.cmake");
  Write("build/sub/CTestTestfile.cmake", fmt::format("include(\"{}/build/sub/card.cmake\")\n", root().native()));
  Write("build/CTestTestfile.cmake", "add_test(host ./t)\nsubdirs(\"sub\")\n");
  EXPECT_EQ(Judged("ctest", "ctest --test-dir build"),
            "not_measured 5/0/1 skipped: card (no test of this program was discovered)");
  EXPECT_EQ(Judged("ctest", "ctest --test-dir build -R host"), "pass 5/0/0 ");
}

TEST_F(Doctest, IsJudgedUnderMeson) {
  REQUIRE_PROGRAM("meson");
  SetUpMeson(R"(
test('all', t)
test('some', t, args: '-tc=adds')
test('most', t, args: '-tce=adds')
test('none', t, args: '-tc=typo')
test('passes', t, should_fail: true)
test('shy', find_program('sh'), args: ['-c', 'echo SKIP: one card; exit 77'])
)");
  EXPECT_EQ(UnderMeson("all some shy -v", "allow_skip = [{ reason = 'one card', why = 'small' }]"), "pass 6/0/1 ");
  EXPECT_THAT(UnderMeson("all none", With("NO_CARD")), AllOf(Is("not_measured 4/0/2"), HasSubstr("zero tests")));
  EXPECT_EQ(UnderMeson("most -v"), "pass 4/0/0 ");
  EXPECT_EQ(UnderMeson("most", With("NO_CARD")), "not_measured 3/0/1 skipped: p.most > skips (skipped)");
  EXPECT_THAT(UnderMeson("passes || true"), Is("fail", "passes"));
}

constexpr const char* kFaults = R"(
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
int main(int count, char** words) {
  int* volatile numbers = (int*)malloc(sizeof(int));
  numbers[0] = count > 1 && words[1][0] == 'o' ? INT_MAX : 0;
  numbers[0] += count;
  if (count > 1 && words[1][0] == 'w') numbers[1] = 1;
  free(numbers);
  puts("ok");
}
)";

TEST_F(Frameworks, ASanitizersReportFailsARunThatExitsWithZero) {
  Use(Compiled("sanitized", kFaults, "-fsanitize=address,undefined"));
  const std::string keys = "pass_line = '^ok'\nenv = { ASAN_OPTIONS = 'exitcode=0' }\n";
  EXPECT_EQ(Judged("plain", "build/t", keys), "pass 1/0/0 ");
  EXPECT_THAT(Judged("plain", "build/t overflow", keys), Is("fail", "signed integer overflow"));
  EXPECT_THAT(Judged("plain", "build/t; build/t write", keys), Is("fail", "heap-buffer-overflow"));
  EXPECT_EQ(Judged("plain", "build/t overflow", keys + "fail_lines = []"), "pass 1/0/0 ");
}

TEST_F(Frameworks, ASanitizersReportIsReadFromItsFile) {
  Use(Compiled("sanitized", kFaults, "-fsanitize=address,undefined"));
  Script("check", "ASAN_OPTIONS=exitcode=0:log_path=$OUTSIDE/found build/t \"$@\"; echo ok");
  EXPECT_THAT(Judged("plain", "./check write", "pass_line = '^ok'"), Is("fail", "heap-buffer-overflow"));
  EXPECT_THAT(Judged("plain", "./check write", "pass_line = '^ok'\nfail_lines = []"), Is("pass"));
  EXPECT_THAT(Judged("plain", "./check; cat $OUTSIDE/found.* >$OUTSIDE/all.txt", "pass_line = '^ok'"), Is("pass"));
  Use(Compiled("undefined", kFaults, "-fsanitize=undefined"));
  EXPECT_THAT(Judged("plain", "UBSAN_OPTIONS=log_path=build/found build/t overflow", "pass_line = '^ok'"),
              Is("fail", "signed integer overflow"));
}

TEST_F(Frameworks, ValgrindsReportDoesToo) {
  REQUIRE_PROGRAM("valgrind");
  Use(Compiled("bare", kFaults, "-Wl,--as-needed"));
  EXPECT_EQ(Judged("plain", "valgrind build/t", "pass_line = '^ok'"), "pass 1/0/0 ");
  EXPECT_THAT(Judged("plain", "valgrind -q build/t write", "pass_line = '^ok'"), Is("fail", "Invalid write"));
  EXPECT_THAT(Judged("plain", "valgrind --log-file=build/v.log build/t write", "pass_line = '^ok'"),
              Is("fail", "valgrind reports in v.log"));
  const std::string in_xml = "valgrind --xml=yes --xml-file=build/v.xml build/t ";
  EXPECT_EQ(Judged("plain", in_xml, "pass_line = '^ok'"), "pass 1/0/0 ");
  EXPECT_THAT(Judged("plain", in_xml + "write", "pass_line = '^ok'"), Is("fail", "v.xml: InvalidWrite"));
  EXPECT_EQ(Judged("plain", "valgrind build/t 2>>build/v.log", "pass_line = '^ok'"), "pass 1/0/0 ");
}

TEST_F(Frameworks, UnittestsThreadsSkipsAndEmptyRunsAreSeen) {
  REQUIRE_PROGRAM("python3");
  Write("cases.py", R"(import threading, unittest
class Cases(unittest.TestCase):
    def test_good(self): pass
    async def test_async(self): self.fail()
    def test_shy(self): self.skipTest("no card")
    def test_thread(self):
        worker = threading.Thread(target=lambda: self.assertEqual(1, 2))
        worker.start()
        worker.join()
)");
  const auto of = [&](const std::string& test) {
    return Judged("plain", "python3 -B -m unittest cases -k " + test, "pass_line = '^OK'\nnot_measured_exits = [5]");
  };
  EXPECT_EQ(of("good"), "pass 1/0/0 ");
  EXPECT_THAT(of("thread"), Is("fail", "Exception in thread"));
  EXPECT_THAT(of("async"), Is("not_measured", "never awaited"));
  EXPECT_THAT(of("shy"), Is("not_measured", "skipped=1"));
  EXPECT_THAT(of("typo"), Is("not_measured", "Ran 0 tests"));
}

}  // namespace
}  // namespace assay::test
