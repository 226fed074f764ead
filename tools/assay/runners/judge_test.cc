#include "tools/assay/runners/judge.h"

#include <gmock/gmock.h>

#include <random>

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

Judgement JudgementOf(const Rules& rules, std::string_view log, std::string_view report, int code = 0,
                      const std::string& compute = "") {
  const TempFolder folder;
  Judge judge(rules, compute);
  judge.Log(log);
  if (!report.empty()) {
    WriteAtomic(folder.path() / "r.xml", report);
    judge.Report(folder.path() / "r.xml");
  }
  return judge.Finish({Ending::Kind::kExited, code});
}

std::string Judged(const Rules& rules, std::string_view log, std::string_view report = "", int code = 0) {
  const Judgement judgement = JudgementOf(rules, log, report, code);
  return fmt::format("{} {}/{}/{} {}", Name(judgement.verdict), judgement.passed, judgement.failed, judgement.skipped,
                     judgement.reason);
}

std::string Suite(const std::string& cases) { return "<testsuite>" + cases + "</testsuite>"; }

const Rules kPlain{.runner = "plain", .pass_line = "^ok"}, kJunit{"junit"}, kGtest{"gtest"}, kCargo{"cargo"};
const std::string kCase = "<testcase classname='A' name='b'/>";
const std::string kGtestLog =
    "[==========] Running 1 test from 1 test suite.\n[ RUN      ] A.b\n[       OK ] A.b (0 ms)\n"
    "[==========] 1 test from 1 test suite ran. (0 ms total)\n[  PASSED  ] 1 test.\n";

TEST(Judge, ZeroTestsAreNotAPass) {
  EXPECT_EQ(Judged(kJunit, "", Suite(kCase)), "pass 1/0/0 ");
  EXPECT_EQ(Judged({.runner = "junit", .min_tests = 0}, "", Suite("")), "not_measured 0/0/0 zero tests ran");
  EXPECT_THAT(Judged({.runner = "junit", .min_tests = 2}, "", Suite(kCase)), HasSubstr("min_tests is 2"));
}

TEST(Judge, ASkipNeedsAnAllowance) {
  const std::string skipped = "<testcase classname='A' name='c'><skipped/></testcase>";
  EXPECT_THAT(Judged(kJunit, "", Suite(kCase + skipped)), StartsWith("not_measured 1/0/1 skipped: A.c"));
  const Rules allowing{.runner = "junit", .allow_skip = {{"A.c"}}};
  EXPECT_EQ(Judged(allowing, "", Suite(kCase + skipped)), "pass 1/0/1 ");
  EXPECT_THAT(Judged(allowing, "", Suite(skipped)), StartsWith("not_measured"));
  EXPECT_THAT(Judged(allowing, "", Suite(kCase + ReplaceAll(skipped, "'c'", "'cc'"))), StartsWith("not_measured"));
}

TEST(Judge, AnyOfExitCodeReportAndLogCanFailARun) {
  EXPECT_EQ(Judged(kGtest, kGtestLog, Suite(kCase)), "pass 1/0/0 ");
  EXPECT_EQ(Judged(kGtest, kGtestLog, Suite(kCase), 1), "fail 1/0/0 exit code 1");
  EXPECT_THAT(Judged(kGtest, kGtestLog, Suite("<testcase classname='A' name='b'><failure/></testcase>")),
              StartsWith("fail"));
  EXPECT_THAT(Judged(kGtest, ReplaceAll(kGtestLog, "      OK", " FAILED "), Suite(kCase)), StartsWith("fail"));
}

TEST(Judge, AnExcusedExitCodeExcusesNoFailure) {
  Rules rules = kPlain;
  rules.not_measured_exits = {3};
  EXPECT_THAT(Judged(rules, "ok\n", "", 3), StartsWith("not_measured"));
  EXPECT_THAT(Judged(rules, "FAIL x\n", "", 3), StartsWith("fail"));
}

TEST(Judge, AReportMustBeWholeAndOfThisRun) {
  EXPECT_THAT(Judged(kGtest, kGtestLog), HasSubstr("not_measured 1/0/0 the run left no report"));
  EXPECT_THAT(Judged(kGtest, kGtestLog, "<testsuite>" + kCase), HasSubstr("not whole XML"));
  EXPECT_THAT(Judged(kGtest, kGtestLog, Suite(kCase + "<testcase classname='X' name='y'/>")),
              HasSubstr("of another run"));
  EXPECT_THAT(Judged(kJunit, "", "<testsuite tests='2'>" + kCase + "</testsuite>"), HasSubstr("announces 2 tests"));
}

TEST(Judge, APassOnRetryIsAFailure) {
  EXPECT_THAT(Judged(kJunit, "", Suite("<testcase name='b'><flakyFailure/></testcase>")), StartsWith("fail"));
  EXPECT_THAT(Judged(kJunit, "", "<testsuite tests='1'>" + kCase + kCase + "</testsuite>"), StartsWith("fail"));
}

TEST(Judge, NoPrefixOfAGoogleTestLogBeforeItsSummaryPasses) {
  for (std::size_t size = 0; size < kGtestLog.find(" ran."); ++size) {
    EXPECT_THAT(Judged(kGtest, kGtestLog.substr(0, size), Suite(kCase)), StartsWith("not_measured")) << size;
  }
}

TEST(Judge, AMarkerThatAFailureQuotesNamesNoTest) {
  const std::string failure =
      "a.cc:3: Failure\n  Run(\"[       OK ] X.y\")\n    Which is: \"[ RUN      ] X.z\\n[  FAILED  ] X.z (0 ms)\"\n"
      "the test's own \"open line\"[  FAILED  ] A.b";
  const Judgement judgement = JudgementOf(kGtest, ReplaceAll(kGtestLog, "[       OK ] A.b", failure), "", 1);
  EXPECT_THAT(judgement.NamesOf(TestOutcome::kFailed), ElementsAre("A.b"));
  EXPECT_EQ(judgement.passed, 0);
}

TEST(Judge, EscapesAndPrefixesHideNoSkip) {
  for (const char* line : {"SKIP", "  SKIP: x", "\033[33mSKIP\033[0m x", "\033]0;title\007SKIP x", "50%\r\033[KSKIP x",
                           "\033(BSKIP x", "12: SKIP x"}) {
    EXPECT_THAT(Judged(kPlain, fmt::format("ok\r\n{}\r\n", line)), StartsWith("not_measured")) << line;
  }
  EXPECT_EQ(Judged(kPlain, "ok\nSKIPPING nothing\nno SKIP here"), "pass 1/0/0 ");
}

TEST(Judge, APlainGateNeedsItsLine) {
  EXPECT_THAT(Judged(kPlain, "done\n"), HasSubstr("no line matches"));
  EXPECT_THAT(Judged({"plain"}, "ok\n"), HasSubstr("needs a pass_line"));
  EXPECT_THAT(Judged(kPlain, "ok\n" + std::string(3 * LineSplitter::kMaxLine, 'x') + "\nFAIL late"),
              StartsWith("fail"));
}

TEST(Judge, CargoCountsOverAllBinariesAndMissesNoSummary) {
  const std::string none =
      "running 0 tests\ntest result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n";
  const std::string one =
      "running 1 test\ntest a ... ok\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n";
  EXPECT_EQ(Judged(kCargo, none + one), "pass 1/0/0 ");
  EXPECT_THAT(Judged(kCargo, none + none), HasSubstr("zero tests"));
  EXPECT_THAT(Judged(kCargo, one + "running 2 tests\ntest b ... ok\n"), HasSubstr("gave no summary"));
}

std::string Skipping(const std::string& name, const std::string& reason) {
  return fmt::format("<testcase classname='A' name='{}'><skipped message='{}'/></testcase>", name, reason);
}

Strings Results(const Judgement& judgement) {
  Strings results;
  for (const TestResult& test : judgement.tests) {
    results.push_back(fmt::format("{}: {}", FullName(test), Name(test.outcome)));
  }
  return results;
}

TEST(Allowances, OneByReasonCoversOnlyTheSkipsThatGiveIt) {
  const Rules rules{.runner = "junit", .allow_skip = {{.reason = "needs * cards"}}};
  EXPECT_EQ(Judged(rules, "", Suite(kCase + Skipping("c", "it needs two cards here"))), "pass 1/0/1 ");
  EXPECT_EQ(Judged(rules, "", Suite(kCase + Skipping("c", "needs 2 cards") + Skipping("d", "no model"))),
            "not_measured 1/0/2 skipped: A.d (no model)");
  EXPECT_THAT(Judged(rules, "", Suite(kCase + Skipping("c", "needs 2 cards") + Skipping("c", "no model"))),
              StartsWith("not_measured"));
  EXPECT_THAT(Judged(rules, "", Suite(kCase + Skipping("needs two cards", ""))), StartsWith("not_measured"));
}

TEST(Allowances, ATestAndAReasonMustBothMatch) {
  const Rules rules{.runner = "junit", .allow_skip = {{.test = "A.c*", .reason = "Hopper"}}};
  EXPECT_EQ(Judged(rules, "", Suite(kCase + Skipping("c8", "needs Hopper"))), "pass 1/0/1 ");
  EXPECT_THAT(Judged(rules, "", Suite(kCase + Skipping("d", "needs Hopper"))), StartsWith("not_measured"));
  EXPECT_THAT(Judged(rules, "", Suite(kCase + Skipping("c8", "no model"))), StartsWith("not_measured"));
}

TEST(Allowances, OneByCardHoldsOnlyIfEveryCardOfTheRunIsListed) {
  const Rules rules{.runner = "junit", .allow_skip = {{.test = "A.c", .on = {"8.0", "8.6"}}}};
  const auto on = [&](const std::string& compute) {
    return JudgementOf(rules, "", Suite(kCase + Skipping("c", "")), 0, compute).verdict;
  };
  EXPECT_EQ(on("8.6"), Verdict::kPass);
  EXPECT_EQ(on("8.0+8.6"), Verdict::kPass);
  for (const char* compute : {"9.0", "8.6+9.0", ""}) {
    EXPECT_EQ(on(compute), Verdict::kNotMeasured) << compute;
  }
}

TEST(Allowances, UnnamedSkipsKeepTheirReasonsApart) {
  const Rules rules{.runner = "plain", .pass_line = "^ok", .allow_skip = {{.reason = "one card"}}};
  const std::string skip = "t.cc:4: SKIPPED:\nexplicitly with message:\n  one card\n";
  EXPECT_EQ(Judged(rules, "ok\n" + skip + skip), "pass 1/0/2 ");
  EXPECT_THAT(Judged(rules, "ok\n" + skip + ReplaceAll(skip, "one card", "no model")), HasSubstr("(no model)"));
}

TEST(RequiredTests, EachPatternMustNameATestThatPassed) {
  const auto requiring = [](const Strings& tests) {
    const Rules rules{.runner = "junit", .allow_skip = {{"A.c"}}, .require_tests = tests};
    return Judged(rules, "", Suite(kCase + Skipping("c", "")));
  };
  EXPECT_EQ(requiring({"A.b", "A.*"}), "pass 1/0/1 ");
  EXPECT_EQ(requiring({"A.b", "A.c"}), "not_measured 1/0/1 require_tests names A.c, and no such test passed");
  EXPECT_THAT(requiring({"B.*"}), StartsWith("not_measured"));
}

// One CTest test, `t`.
Judgement UnderCtest(Rules rules, const std::string& status, const std::string& output, int code = 0,
                     const std::string& echo = "") {
  rules.runner = "ctest";
  return JudgementOf(rules,
                     fmt::format("1/1 Test #1: t ....{}    0.25 sec\n{}100% tests passed out of 1\n", status, echo),
                     fmt::format("Start testing: now\n1/1 Test: t\nOutput:\n-----\n{}<end of output>\n"
                                 "Test time =   0.25 sec\n",
                                 output),
                     code);
}

const std::string kTwoTests = ReplaceAll(ReplaceAll(kGtestLog, "1 test", "2 tests"), "[ RUN      ] A.b",
                                         "[ RUN      ] A.a\n[       OK ] A.a (12 ms)\n[ RUN      ] A.b");
const std::string kSkipOfB = "t.cc:3: Skipped\nneeds\ntwo cards\n[  SKIPPED ] A.b";

TEST(Parts, AProgramUnderCtestCountsItsOwnTestsWithTheirTimes) {
  const Judgement judgement = UnderCtest({.require_tests = {"t", "A.a", "t > A.b"}}, "   Passed", kTwoTests);
  EXPECT_EQ(judgement.verdict, Verdict::kPass);
  EXPECT_EQ(judgement.passed, 2);
  ASSERT_THAT(Results(judgement), ElementsAre("t > A.a: passed", "t > A.b: passed"));
  EXPECT_DOUBLE_EQ(judgement.tests[0].seconds, 0.012);
  EXPECT_DOUBLE_EQ(UnderCtest({}, "   Passed", "fine\n").tests.at(0).seconds, 0.25);
}

TEST(Parts, AFailedPartCountsOnceThoughCtestEchoesIt) {
  const std::string log = ReplaceAll(kTwoTests, "[       OK ] A.b", "t.cc:3: Failure\n1 is not 2\n[  FAILED  ] A.b");
  const Judgement judgement = UnderCtest({}, "***Failed", log, 8, log);
  EXPECT_EQ(judgement.failed, 1);
  ASSERT_THAT(Results(judgement), ElementsAre("t > A.a: passed", "t > A.b: failed"));
  EXPECT_EQ(judgement.tests[1].reason, "t.cc:3: Failure\n1 is not 2");
}

TEST(Parts, ACrashIsPutDownToThePartThatWasRunningAndShowsItsLastLines) {
  const std::string log = kTwoTests.substr(0, kTwoTests.find("[       OK ] A.b")) + "Assertion `n > 0' failed.\n";
  const Judgement judgement = UnderCtest({}, "Subprocess aborted***Exception:", log, 8);
  ASSERT_THAT(Results(judgement), ElementsAre("t > A.a: passed", "t > A.b: failed"));
  EXPECT_THAT(judgement.tests[1].reason, testing::EndsWith("Assertion `n > 0' failed."));
  EXPECT_EQ(UnderCtest({}, "***Failed", "wrong sum\n", 8).tests.at(0).reason, "wrong sum");
}

TEST(Parts, ASkippedPartIsAllowedByItsNameItsParentOrItsReason) {
  const std::string log = ReplaceAll(kTwoTests, "[       OK ] A.b", kSkipOfB);
  EXPECT_EQ(UnderCtest({}, "   Passed", log).reason, "skipped: t > A.b (needs two cards)");
  for (const Allowance& allowance : {Allowance{"A.b"}, {"t"}, {"t > A.b"}, {.reason = "two cards"}}) {
    EXPECT_EQ(UnderCtest({.allow_skip = {allowance}}, "   Passed", log).verdict, Verdict::kPass) << allowance.test;
  }
}

TEST(Parts, ASkipOfCtestsOwnTakesItsReasonFromTheOutputButIsNotHiddenByAPart) {
  const Rules rules{.allow_skip = {{.reason = "two cards"}}};
  const std::string only_skip = ReplaceAll(kGtestLog, "[       OK ] A.b", kSkipOfB);
  EXPECT_EQ(UnderCtest(rules, "***Skipped", "SKIP: needs two cards\n").reason, "every test was skipped");
  EXPECT_EQ(UnderCtest(rules, "***Skipped", only_skip).reason, "every test was skipped");
  EXPECT_EQ(UnderCtest(rules, "***Skipped", ReplaceAll(kTwoTests, "[       OK ] A.b", kSkipOfB)).reason, "skipped: t");
}

TEST(Parts, ThoseThatASummaryOnlyCountsAreCounted) {
  const std::string summary = "test cases: 9 | 6 passed | 3 skipped\n";
  const Judgement judgement = UnderCtest({.allow_skip = {{"t"}}, .require_tests = {"t"}}, "   Passed", summary);
  EXPECT_EQ(judgement.verdict, Verdict::kPass);
  EXPECT_EQ(judgement.passed, 6);
  EXPECT_EQ(judgement.skipped, 3);
  EXPECT_EQ(UnderCtest({}, "   Passed", summary).verdict, Verdict::kNotMeasured);
}

TEST(Echoes, ALogThatRepeatsATestsSkipLineAddsNoSkip) {
  const Rules rules{.runner = "junit", .allow_skip = {{"A.c"}}};
  const std::string report = Suite(kCase + "<testcase name='A.c'><system-out>SKIP: x</system-out></testcase>");
  EXPECT_EQ(Judged(rules, "SKIP: x\n", report), "pass 1/0/1 ");
  EXPECT_THAT(Judged(rules, "SKIP: x\nSKIP: x\n", report), StartsWith("not_measured"));
  EXPECT_THAT(Judged(rules, "SKIP: y\n", report), StartsWith("not_measured"));
}

TEST(Results, HoldTheAssertionAndOnlyTimesThatAreNumbers) {
  const Judgement judgement =
      JudgementOf(kJunit, "",
                  Suite("<testcase name='a' time='1.5'><failure message='short'>" + std::string(9000, 'x') +
                        "</failure></testcase><testcase name='b' time='inf'/><testcase name='c' time='-1'/>"));
  ASSERT_EQ(judgement.tests.size(), 3);
  EXPECT_EQ(judgement.tests[0].reason, std::string(Findings::kMostAssertionBytes, 'x') + "...");
  EXPECT_EQ(judgement.tests[0].seconds, 1.5);
  EXPECT_EQ(judgement.tests[1].seconds, 0);
  EXPECT_EQ(judgement.tests[2].seconds, 0);
}

TEST(LineSplitter, PiecesOfAnySizeGiveTheSameLines) {
  std::mt19937 random(3);
  const Strings parts = {"a", "SKIP", "\n", "\r", "\r\n", "\033[1;31m", "\033]8;;x\033\\", " ", "\033", "é"};
  for (int round = 0; round < 300; ++round) {
    std::string text;
    for (int i = 0; i < 30; ++i) {
      text += parts[random() % parts.size()];
    }
    const auto lines = [&](std::size_t step) {
      Strings found;
      LineSplitter splitter([&](std::string_view line) { found.emplace_back(line); });
      for (std::size_t at = 0; at < text.size(); at += step) {
        splitter.Add(text.substr(at, step));
      }
      splitter.Finish();
      return found;
    };
    ASSERT_EQ(lines(1 + random() % 5), lines(text.size()));
  }
}

}  // namespace
}  // namespace assay
