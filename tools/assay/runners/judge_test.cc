#include "tools/assay/runners/judge.h"

#include <gmock/gmock.h>

#include <random>

namespace assay {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string Judged(const Rules& rules, std::string_view log, std::string_view report = "", int code = 0) {
  const TempFolder folder;
  Judge judge(rules);
  judge.Log(log);
  if (!report.empty()) {
    WriteAtomic(folder.path() / "r.xml", report);
    judge.Report(folder.path() / "r.xml");
  }
  const Judgement judgement = judge.Finish({Ending::Kind::kExited, code});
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
  const Rules allowing{.runner = "junit", .allow_skip = {{"A.c", "why"}}};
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
