// What any program may print, and what follows from it under every runner.
#include <gmock/gmock.h>

#include "tools/assay/runners/calls.h"
#include "tools/assay/runners/judge.h"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

const Rules kPlain{.runner = "plain", .pass_line = "^fine"};

std::string Judged(const Rules& rules, const std::string& log, const std::string& report = "",
                   const std::string& script = "") {
  const TempFolder folder;
  Judge judge(rules);
  judge.Executed(Command{.script = script}.Argv(), {{"SUITE", "host"}});
  judge.Log(log);
  if (!report.empty()) {
    WriteAtomic(folder.path() / "r.xml", report);
    judge.Report(folder.path() / "r.xml");
  }
  const Judgement judgement = judge.Finish({Ending::Kind::kExited, 0});
  return fmt::format("{} {}/{}/{} {}", Name(judgement.verdict), judgement.passed, judgement.failed, judgement.skipped,
                     judgement.reason);
}

// The lines stand in a gate's own log, and then in the output of a test that its runner calls passed.
void ExpectVerdict(const std::string& verdict, const Strings& lines, Rules rules = kPlain) {
  for (const std::string& line : lines) {
    rules.runner = "plain";
    EXPECT_THAT(Judged(rules, "fine\n" + line + "\n"), StartsWith(verdict)) << line;
    rules.runner = "junit";
    const std::string output = fmt::format("<system-err><![CDATA[{}]]></system-err>", line);
    EXPECT_THAT(Judged(rules, "", "<testsuite><testcase name='t'>" + output + "</testcase></testsuite>"),
                StartsWith(verdict))
        << line;
  }
}

const Strings kFailures = {
    "==41==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020",
    "open line==41==ERROR: LeakSanitizer: detected memory leaks",
    "WARNING: ThreadSanitizer: data race (pid=41)",
    "==41==WARNING: MemorySanitizer: use-of-uninitialized-value",
    "SUMMARY: UndefinedBehaviorSanitizer: undefined-behavior a.c:2:9",
    "a.c:2:9: runtime error: signed integer overflow: 2147483647 + 1 cannot be represented in type 'int'",
    "========= ERROR SUMMARY: 10 errors",
    "========= RACECHECK SUMMARY: 1 hazard displayed (0 errors, 1 warning)",
    "========= LEAK SUMMARY: 64 bytes leaked in 1 allocations",
    "========= Invalid __global__ read of size 4 bytes",
    "========= Uninitialized __global__ memory read of size 4 bytes",
    "========= Barrier error detected. Divergent thread(s) in warp",
    "==41== ERROR SUMMARY: 2 errors from 1 contexts (suppressed: 0 from 0)",
    "==41== Invalid write of size 4",
    "==41==    definitely lost: 1,024 bytes in 1 blocks",
    "==41== 72 (8 direct, 64 indirect) bytes in 1 blocks are definitely lost in loss record 2 of 2",
    "..Exception in thread Thread-1 (work):",
    "  /usr/lib/a.py:73: PytestUnhandledThreadExceptionWarning: Exception in thread Thread-1 (work)"};

TEST(ToolReports, AnErrorFailsARunThatExitsWithZero) { ExpectVerdict("fail", kFailures); }

TEST(ToolReports, AnEmptyListOfFailLinesLetsATestExpectOne) {
  Rules rules = kPlain;
  rules.fail_lines = Strings();
  ExpectVerdict("pass", kFailures, rules);
  rules.fail_lines = {"^wrong"};
  ExpectVerdict("fail", kFailures, rules);
}

TEST(ToolReports, ACleanReportAndTalkOfOneAreNoFailure) {
  ExpectVerdict("pass", {"========= COMPUTE-SANITIZER", "========= ERROR SUMMARY: 0 errors",
                         "========= RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)",
                         "========= LEAK SUMMARY: 0 bytes leaked in 0 allocations",
                         "==41== ERROR SUMMARY: 0 errors from 0 contexts (suppressed: 4 from 4)",
                         "==41==    definitely lost: 0 bytes in 0 blocks", "==41==    still reachable: 8 bytes",
                         "==41==WARNING: AddressSanitizer failed to allocate 0x100000000 bytes",
                         "test_parse[ERROR: AddressSanitizer: x] PASSED", "script.lox:3: runtime error: no such name",
                         "Exception in thread is passed on ... ok",
                         "filterwarnings: error::pytest.PytestUnhandledThreadExceptionWarning"});
}

TEST(ToolReports, AnErrorIsPutDownToTheTestThatWasRunning) {
  EXPECT_THAT(Judged(kPlain, "fine\n[ RUN      ] A.b\na.c:2:9: runtime error: x\n[       OK ] A.b (0 ms)\n"),
              StartsWith("fail 1/1/0 1 test failed: A.b; UBSan reports: a.c:2:9"));
}

TEST(ToolReports, ASummaryOfZeroTestsIsNoPass) {
  ExpectVerdict("not_measured",
                {"  0/0 tests passed", "Passed: 0/0", "0 of 0 tests passed", "Ran 0 tests in 0.000s", "1..0",
                 "0 passed, 0 failed", "0 Tests 0 Failures 0 Ignored",
                 "==== no tests ran in 0.01s ====", "No tests were found!!!", "No suitable tests defined.",
                 "No tests ran", "     Summary [   0.001s] 0 tests run: 0 passed, 0 skipped",
                 "[INFO] Tests run: 0, Failures: 0, Errors: 0, Skipped: 0",
                 "========= Error: Target application terminated before first instrumented API call"});
  ExpectVerdict("pass", {"10/10 tests passed", "0/0 is nan", "Ran 10 tests in 0.1s", "0 tests failed", "1..10",
                         "running 0 tests", "10 passed, 0 failed"});
  const Rules allowing{.runner = "plain", .pass_line = "tests passed", .allow_skip = {{.reason = "zero tests"}}};
  EXPECT_EQ(Judged(allowing, "0/0 tests passed\n3/3 tests passed\n"), "pass 1/0/1 ");
  EXPECT_THAT(Judged(allowing, "0/0 tests passed\n"), StartsWith("not_measured 0/"));
}

TEST(ToolReports, CargoRanZeroTestsOnlyIfAllItsProgramsDid) {
  const std::string none = "test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 2 filtered out\n";
  ExpectVerdict("not_measured", {none + none});
  ExpectVerdict("pass", {ReplaceAll(none, "0 passed", "3 passed") + none});
}

const Strings kCountsOfOneSkip = {"     Summary [   0.004s] 1 test run: 1 passed, 1 skipped",
                                  "test result: ok. 1 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out",
                                  "==== 1 passed, 1 skipped, 2 warnings in 0.10s ====",
                                  "SKIPPED [1] test_a.py:3: no card",
                                  "SKIPPED (no card)",
                                  "OK (skipped=1)",
                                  "ok 2 - copies # SKIP no card",
                                  "--- SKIP: TestCopies (0.00s)",
                                  "copies ... SKIPPED",
                                  "copies [SKIP]",
                                  "Skipped:            1",
                                  "# SKIP:  1",
                                  "3 passed, 0 failed, 1 skipped"};

TEST(ToolReports, ACountOfSkipsIsASkipUnlessTheReportNamesAsMany) {
  ExpectVerdict("not_measured", kCountsOfOneSkip);
  const Rules rules{.runner = "junit", .allow_skip = {{"b"}}};
  const std::string named = "<testsuite><testcase name='a'/><testcase name='b'><skipped/></testcase></testsuite>";
  const std::string printed = ReplaceAll(named, "<skipped/>", "<system-out>SKIP</system-out>");
  for (const std::string& line : kCountsOfOneSkip) {
    EXPECT_EQ(Judged(rules, line + "\n", named), "pass 1/0/1 ") << line;
    EXPECT_THAT(Judged(rules, line + "\n" + line + "\n", named), StartsWith("not_measured 1/0/2")) << line;
    EXPECT_THAT(Judged(rules, line + "\n", printed), StartsWith("not_measured 1/0/2")) << line;
  }
}

TEST(ToolReports, AScriptsSummaryMayCountTheSkipsThatItPrinted) {
  const Rules rules{.runner = "plain", .pass_line = "^fine", .allow_skip = {{"SKIP a"}}};
  EXPECT_EQ(Judged(rules, "fine\nSKIP a\n1 passed, 1 skipped\n"), "pass 1/0/1 ");
  EXPECT_THAT(Judged(rules, "fine\nSKIP a\n1 passed, 2 skipped\n"), StartsWith("not_measured 1/0/2"));
}

TEST(PrintedSkips, TheUsualSpellingsCount) {
  const Strings skips = {"SKIP: 0 cards found",
                         "[SKIP] copies",
                         "  [ skipped ] copies",
                         "SKIPPED: no card",
                         "SKIPPED no card",
                         "SKIPPED",
                         "Skipped: no model",
                         "skip: no model",
                         "Skipping",
                         "Skipping...",
                         "Skipping: the download failed",
                         "Skipping the fp8 kernels",
                         "skipping test: no GPU",
                         "SKIPPING copies",
                         "Skipping the download test",
                         "Skipping 3 tests",
                         "Skipping CPU backend",
                         "No CUDA device found, skipping",
                         "[WARN] Skipping test copies"};
  ExpectVerdict("not_measured", skips);
  Rules rules = kPlain;
  rules.skip_lines = Strings();
  ExpectVerdict("pass", skips, rules);
}

TEST(PrintedSkips, CountsOfNoneNamesAndChoresDoNot) {
  ExpectVerdict("pass", {"0 skipped",
                         "Skipped: 0",
                         "Skipped:            0",
                         "SKIPPED: 0, FAILED: 0",
                         "# SKIP:  0",
                         "SKIP: 0",
                         "Skipped 0 tests",
                         "skipped=0",
                         "skip: false",
                         "5 passed, 0 skipped",
                         "Passed: 5, Skipped: 0",
                         "total: SKIPPED: 0",
                         "skip_list ok",
                         "skipped_frames: 3",
                         "skip-list inserts ... ok",
                         "test_mark[SKIP] PASSED",
                         "[skip ci] docs",
                         "-- Detecting C compiler ABI info - skipped",
                         "-- No CUDA compiler, skipping examples",
                         "WARNING: Skipping torch as it is not installed.",
                         "  Skipping link: not a file: https://a/b",
                         "Skipping wheel build for a, due to binaries being disabled for it.",
                         "skipping 'a.c' Cython extension (up-to-date)",
                         "Skipping submodule 'third_party/a'",
                         "/usr/bin/ld: skipping incompatible /lib32/libc.so",
                         "Skipping bytecode compilation",
                         "Skipping 16 bytes of padding",
                         "Skipping warm-up",
                         "Skipped 2 files",
                         "test data is already there, skipping",
                         "bad record, skipping"});
}

TEST(PrintedSkips, ARunnersOwnWordsMakeNoneOfAChore) {
  const std::string log =
      "running 1 test\ntest a ... bad record, skipping\nok\n"
      "test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured\n";
  EXPECT_EQ(Judged({"cargo"}, log), "pass 1/0/0 ");
}

const Rules kGgml{.runner = "plain",
                  .pass_line = R"(  (?<test>\w+\(.*\)): OK$)",
                  .skip_lines = Strings{R"(  (?<test>\w+\(.*\)): not supported)"},
                  .fail_lines = Strings{R"(  (?<test>\w+\(.*?\)): .*FAIL$)"},
                  .allow_skip = {{.reason = "not supported"}},
                  .select = "-o {tests}"};

TEST(PlainTests, AGroupNamesThem) {
  const std::string start = "Backend 1/2: CUDA0\n  ADD(type=f16,ne=[1,2]): OK\n  ADD(type=q3): not supported [CUDA0]\n";
  const std::string end =
      "  1/1 tests passed\n  Backend CUDA0: OK\nBackend 2/2: CPU\n  Skipping\n2/2 backends passed\n";
  Rules rules = kGgml;
  rules.require_tests = {"ADD(*)"};
  EXPECT_EQ(Judged(rules, start + end), "pass 1/0/1 ");
  EXPECT_EQ(Judged(rules, start + "[MUL] ERR = 0.1 > 0.01   MUL(type=f16): FAIL\n" + end),
            "fail 1/1/1 1 test failed: MUL(type=f16)");
  rules.allow_skip = {{"MUL*"}};
  EXPECT_THAT(Judged(rules, start + end), StartsWith("not_measured 1/0/1 skipped: ADD(type=q3) "));
}

TEST(PlainTests, GgmlSkipsOnlyIfItTestsNoBackend) {
  const std::string cpu = "Backend 2/2: CPU\n  Skipping CPU backend\n2/2 backends passed\n";
  const std::string both = "Backend 1/2: CUDA0\n  3/3 tests passed\n  Backend CUDA0: OK\n" + cpu;
  ExpectVerdict("pass", {both});
  ExpectVerdict("not_measured", {cpu, both + cpu});
}

TEST(PlainTests, SelectAppendsTheirNamesAsWords) {
  const auto selecting = [](const std::string& select, const Strings& tests) {
    Command command{.script = "printf '<%s>'"};
    Env env;
    const bool narrowed = SelectTests({.runner = "plain", .select = select}, {tests}, command, env);
    return narrowed ? Capture({command.Argv()}).out : "all";
  };
  EXPECT_EQ(selecting("-o {tests}", {"A(n=[1,2])", "it's $HOME; {test}"}), "<-o><A(n=[1,2]),it's $HOME; {test}>");
  EXPECT_EQ(selecting("--case '^{test} x'", {"a", "b c"}), "<--case><^a x><--case><^b c x>");
  EXPECT_EQ(selecting("-o {tests}", {}), "all");
  EXPECT_EQ(selecting("", {"a"}), "all");
}

std::string DoctestSummary(int passed, int skipped) {
  return fmt::format("fine\n[doctest] test cases: {0} | {0} passed | 0 failed | {1} skipped\n", passed, skipped);
}

TEST(Consoles, SkipsAndZeroTestsOfCatch2AndDoctestAreSeenAnywhere) {
  ExpectVerdict("pass", {DoctestSummary(2, 0), "All tests passed (3 assertions in 2 test cases)",
                         "test cases: 1 | 1 passed\nassertions: - none -"});
  ExpectVerdict("not_measured",
                {DoctestSummary(2, 1), DoctestSummary(0, 0), "=====\nNo tests ran",
                 "test cases: 3 | 2 passed | 1 skipped", "Randomness seeded to: 1",
                 "test cases: 3 | 2 passed | 1 failed as expected", "[doctest] run with \"--help\" for options"});
  ExpectVerdict("fail", {"test cases: 3 | 2 passed | 1 failed", "[doctest] test cases: 2 | 1 passed | 1 failed |"});
}

TEST(Consoles, WhatDoctestLeavesOutForAFilterIsNoSkip) {
  // PIN(2026-12-31): with no program to ask, only a filter of whole names shows that no selected test was skipped.
  EXPECT_EQ(Judged(kPlain, DoctestSummary(2, 1), "", "./t -tc=a,b"), "pass 1/0/0 ");
  for (const char* command : {"./t -tce=slow", "./t -tc=a,b,c", "./t '-tc=a,b*'"}) {
    EXPECT_THAT(Judged(kPlain, DoctestSummary(2, 1), "", command), StartsWith("not_measured 1/0/1")) << command;
  }
  EXPECT_THAT(Judged(kPlain, DoctestSummary(0, 3), "", "./t -tc=typo"), HasSubstr("doctest ran zero tests"));

  const std::string log = R"(<doctest binary="./t"><TestSuite name="Host">
    <TestCase name="a" line="1"><OverallResultsAsserts failures="0" test_case_success="true"/></TestCase>
    <TestCase name="b, [c]" line="2" skipped="true"/></TestSuite>
    <TestSuite name="card"><TestCase name="d" line="3" skipped="true"/></TestSuite>
    <OverallResultsTestCases successes="1" failures="0" skipped="2"/></doctest>)";
  const auto after = [&](const std::string& flags) { return Judged({"doctest"}, log, "", "./t -r=xml " + flags); };
  EXPECT_EQ(after("--test-case=a"), "pass 1/0/0 ");
  EXPECT_EQ(after(R"(-tse=car? '--dt-tce=x,b\, [c]')"), "pass 1/0/0 ");
  EXPECT_EQ(after("-ts=$SUITE"), "not_measured 1/0/1 skipped: b, [c] (skipped)");
  EXPECT_THAT(after("; ./other -r=xml -tc=a"), StartsWith("not_measured 1/0/2"));
}

TEST(Consoles, EachBriefGoogleTestMustGiveItsSummary) {
  const std::string log = "[==========] 1 test from 1 test suite ran. (0 ms total)\nfine\n";
  EXPECT_EQ(Judged(kPlain, log, "", "./a --gtest_brief=1; ./b --gtest_brief=1 >log"), "pass 1/0/0 ");
  EXPECT_THAT(Judged(kPlain, log, "", "./a --gtest_brief=1; ./b --gtest_brief=1"), HasSubstr("before its summary"));
}

TEST(Consoles, ADoctestTestThatIsAllowedToFailIsASkip) {
  const std::string log =
      "TEST CASE:  a\nt.cc:2: ERROR: CHECK( 0 ) is NOT correct!\n"
      "Allowed to fail so marking it as not failed\n";
  EXPECT_EQ(Judged(kPlain, log + DoctestSummary(2, 0)), "not_measured 1/0/1 skipped: a (expected to fail)");
}

TEST(Reports, OnlyThoseOfCatch2AndDoctestMayCountAssertions) {
  const auto of = [](const std::string& suite, const std::string& group, const std::string& inside = "") {
    return Judged({"junit"}, "",
                  fmt::format("<testsuite tests='5' {}><testcase classname='{}' name='a' status='run'>{}"
                              "</testcase></testsuite>",
                              suite, group, inside));
  };
  EXPECT_EQ(of("hostname='tbd'", "t.global"), "pass 1/0/0 ");
  EXPECT_EQ(of("failures='1'", "t.cc", "<failure type='WARN'/>"), "pass 1/0/0 ");
  EXPECT_THAT(of("", "t.cc", "<failure type='WARN'/><failure type='CHECK'/>"), StartsWith("fail"));
  EXPECT_THAT(of("", "Suite", "<failure type='WARN'/>"), StartsWith("fail"));
  EXPECT_THAT(of("", "Suite"), HasSubstr("announces 5 tests and holds 1"));
}

TEST(Consoles, NoPrefixOfAnXmlLogPasses) {
  const std::string log = R"(<Catch2TestRun name="t">
    <TestCase name="a &lt; b > c"><OverallResult success="true" skips="0"/></TestCase>
    <OverallResultsCases successes="1" failures="0" expectedFailures="0" skips="0"/>)";
  const Rules rules{.runner = "catch2", .require_tests = {"a < b > c"}};
  EXPECT_EQ(Judged(rules, log), "pass 1/0/0 ");
  EXPECT_THAT(Judged(rules, ReplaceAll(log, "successes=\"1", "successes=\"2")), HasSubstr("counts 2 tests and gave 1"));
  for (std::size_t size = log.find('>') + 1; size < log.size(); ++size) {
    EXPECT_THAT(Judged(rules, log + "\n" + log.substr(0, size)), StartsWith("not_measured")) << size;
  }
}

TEST(Calls, CtestsCommandIsTakenApartWhateverItHolds) {
  EXPECT_THAT(CtestWords(R"("/a b/t" "-tc=say "hi"" "" "x")"), ElementsAre("/a b/t", R"(-tc=say "hi")", "", "x"));
  EXPECT_THAT(CtestWords(R"(/a\ b/t "cut)"), ElementsAre("/a b/t", "cut"));
  EXPECT_THAT(CtestWords(""), ElementsAre(""));
}

TEST(Calls, OnlyTheFrameworksProgramsGetArguments) {
  const TempFolder folder;
  for (const auto& [name, bytes] : {std::pair("b/t", "\177ELF <mark!>"),
                                    {"b/u", "\177ELF <mark!>"},
                                    {"other", "\177ELF"},
                                    {"script", "#!/bin/sh <mark!>"}}) {
    WriteAtomic(folder.path() / name, bytes);
    fs::permissions(folder.path() / name, fs::perms::owner_all);
  }
  // Each @ is where the argument must go.
  for (const std::string expected :
       {"b/t @", "b/t 'a; b' @ 2>&1 >log && X=1 ./b/u \\\n -s @\n./other b/t # b/t; b/t", "(cd b && ./t @) || b/u @",
        "timeout 5 valgrind -q \"$B/t\" @", "timeout 5 ./other b/t", "for t in b/*; do \"$t\" @; done",
        "for t in b/t ./other; do $t; done", "T=b/u; if $T @; then ./script; fi", "b/t @ | tee log; b/u | grep x",
        "./other $(b/t) b/t `b/t` <(b/t) b/t; a=(b/t)", "b/t @; cat <<E\nb/t\nE", "case $x in\nb/t) ;; esac"}) {
    Command command{.script = ReplaceAll(expected, " @", "")};
    const std::vector<ShellCall> calls = CallsOfPrograms(command, {{"PWD", folder.path()}, {"B", "b"}}, {"<mark!>"});
    for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
      AddArguments(command, *call, call->is_piped ? Strings() : Strings{"@"});
    }
    EXPECT_EQ(command.script, expected);
  }
  EXPECT_THAT(SplitCalls(R"(a "b \"c\" \d" 'e\'f\ g)").at(0).words, ElementsAre("a", R"(b "c" \d)", R"(e\f g)"));
}

}  // namespace
}  // namespace assay
