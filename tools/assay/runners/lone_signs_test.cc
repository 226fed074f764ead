// A run shows a failure or a skip in several ways at once, so a whole capture passes with one rule broken. Here each
// sign stands alone.
#include <gmock/gmock.h>

#include "tools/assay/evidence/evidence.h"
#include "tools/assay/runners/judge.h"

namespace assay {
namespace {

struct Sign {
  std::string runner, log, report, said;
  int code = 0;
};

Judgement JudgementOf(const Sign& sign) {
  const TempFolder folder;
  Judge judge({.runner = sign.runner, .pass_line = sign.runner == "plain" ? "^ok" : ""});
  judge.Log(sign.log);
  WriteAtomic(folder.path() / "r.xml", sign.report);
  if (!sign.report.empty()) {
    judge.Report(folder.path() / "r.xml");
  }
  return judge.Finish({Ending::Kind::kExited, sign.code});
}

void ExpectSaid(const std::vector<Sign>& signs) {
  for (const Sign& sign : signs) {
    const Judgement judgement = JudgementOf(sign);
    EXPECT_THAT(fmt::format("{} {}/{}/{} {}", Name(judgement.verdict), judgement.passed, judgement.failed,
                            judgement.skipped, judgement.reason),
                testing::MatchesRegex(sign.said))
        << sign.log << sign.report;
  }
}

std::string Report(const std::string& inside = "", const std::string& totals = "") {
  return fmt::format("<testsuite {}><testcase classname='A' name='b'>{}</testcase></testsuite>", totals, inside);
}

const std::string kStart = "[==========] Running 1 test from 1 test suite.\n", kRun = "[ RUN      ] A.b\n",
                  kOk = "[       OK ] A.b (0 ms)\n", kEnd = "[==========] 1 test from 1 test suite ran. (0 ms total)\n";

TEST(LoneSigns, OfGoogleTest) {
  const std::string passes = kStart + kRun + kOk;
  ExpectSaid({
      {"gtest", passes + kEnd, Report(), "pass 1/0/0 "},
      {"gtest", passes + "[ DISABLED ] A.c\n" + kEnd, Report(), "not_measured 1/0/1 skipped: A.c .disabled."},
      {"gtest", passes + kEnd + "  YOU HAVE 1 DISABLED TEST\n", Report(), "not_measured .*no report names"},
      {"gtest", passes + kEnd + "[  SKIPPED ] 1 test, listed below:\n", Report(), "not_measured .*no report names"},
      {"gtest", passes + "t.cc:3: Failure\n" + kEnd, Report(), "fail 1/0/0 a failure outside any test .t.cc:3.*"},
      {"gtest", passes + kEnd + "[  FAILED  ] 0 tests, listed below:\n", Report(), "fail .*outside any test"},
      {"gtest", kStart + kRun + "t.cc:3: Failure\n" + kOk + kEnd, Report(), "fail 0/1/0 1 test failed: A.b"},
      {"gtest", kStart + kRun + "attempt 3: Failure\n" + kOk + kEnd, Report(), "pass 1/0/0 "},
      {"gtest", passes + kEnd + "t.cc:3: Failure\n", Report(), "fail 1/0/0 a failure that no result shows.*"},
      {"gtest", "t.cc:3: Failure\n" + kEnd, Report(), "fail 1/0/0 a failure that no result shows.*"},
      {"gtest", kStart + kRun + "t.cc:3: Failure\n", "", "fail 0/1/0 1 test failed: A.b"},
      {"gtest", kStart + kRun + "[   note   ] t.cc:3: Failure\n", "", "fail 0/1/0 1 test failed: A.b"},
      {"gtest", ReplaceAll(passes, "1 test from", "2 tests from") + ReplaceAll(kRun + kOk, "A.b", "A.c") + kEnd,
       Report(), "not_measured .*A.c is in no report"},
      {"gtest", kStart + kRun, "", "not_measured 0/0/0 A.b started and gave no result"},
      {"gtest", kStart + kRun + "SKIP: no model\n" + kOk + kEnd, Report(),
       "not_measured 0/0/1 skipped: A.b .SKIP: no model."},
      {"gtest", passes + "[ RUN      ] A.c\nt.cc:3: Skipped\n[  SKIPPED ] A.c (0 ms)\nlater\n" + kEnd, Report(),
       "not_measured 1/0/1 skipped: A.c"},
      {"gtest", ReplaceAll(passes, "1 test from", "2 tests from") + kEnd, Report(),
       "not_measured .*announced 2 tests and gave 1 result"},
  });
}

TEST(LoneSigns, OfAReport) {
  const auto printing = [](const std::string& text) { return Report("<system-out>" + text + "</system-out>"); };
  ExpectSaid({
      {"junit", "", Report("", "failures='1'"), "fail 1/0/0 .+"},
      {"junit", "", Report("", "errors='1'"), "fail 1/0/0 .+"},
      {"junit", "", Report("", "skipped='1'"), "not_measured 1/0/. .+"},
      {"junit", "", Report("<failure/>"), "fail 0/1/0 1 test failed: A.b"},
      // PIN(2026-12-31): a test that holds others is counted by them, so A.b is no second failure beside In.side.
      {"junit", "", printing("[  FAILED  ] In.side (0 ms)"), "fail 0/1/0 1 test failed: In.side"},
      {"junit", "", printing(kStart + "t.cc:3: Failure\n"), "fail 0/1/0 1 test failed: A.b; A.b: a failure outside.*"},
      {"ctest", "1/1 Test #1: A.b ....   Passed    0.01 sec\n100% tests passed, 0 tests failed out of 1\n",
       printing("test output was removed since it exceeds the threshold"), "not_measured .*cut short in the report.*"},
  });
}

TEST(LoneSigns, OfCargo) {
  const auto log = [](int tests, const std::string& lines, const char* word, int failed, int ignored) {
    return fmt::format(
        "running {} tests\ntest a ... ok\n{}test result: {}. 1 passed; {} failed; {} ignored; 0 measured\n", tests,
        lines, word, failed, ignored);
  };
  ExpectSaid({
      {"cargo", log(1, "", "ok", 0, 0), "", "pass 1/0/0 "},
      {"cargo", "error: could not compile `a` (lib test) due to 1 previous error\n", "",
       "fail .*cargo could not compile.*"},
      {"cargo", log(1, "", "FAILED", 0, 0), "", "fail 1/0/0 cargo reports 0 failed tests"},
      {"cargo", log(2, "", "ok", 1, 0), "", "fail 1/0/0 cargo reports 1 failed test"},
      {"cargo", log(1, "test b ... FAILED\n", "ok", 0, 0), "", "fail 1/1/0 1 test failed: b"},
      {"cargo", log(1, "failures:\n    b\n", "ok", 0, 0), "", "fail 1/1/0 1 test failed: b"},
      {"cargo", log(2, "test b ... ignored\n", "ok", 0, 1), "", "not_measured 1/0/1 skipped: b .ignored."},
      // PIN(2026-12-31): the message now ends with the skip's reason, which an allowance may name.
      {"cargo", log(2, "", "ok", 0, 1), "", "not_measured 1/0/1 .*that the log does not name .ignored."},
      {"cargo", log(2, "", "ok", 0, 0), "", "not_measured .*announced 2 tests and gave 1 result"},
      {"cargo", log(1, "test b ... SKIP: no model\n", "ok", 0, 0), "",
       "not_measured 1/0/1 skipped: b .SKIP: no model."},
  });
}

TEST(LoneSigns, OfPytest) {
  const std::string start = "collected 1 item\n", end = "===== 1 passed in 0.01s =====\n";
  ExpectSaid({
      {"pytest", start + "rootdir: /p\n" + end, Report(), "pass 1/0/0 "},
      {"pytest", start + end, "", "not_measured .*left no report"},
      {"pytest", start + "!!!! Interrupted !!!!\n" + end, Report(), "not_measured .*stopped early .Interrupted."},
      {"pytest", start + start + end, Report(), "not_measured .*stopped before its summary"},
      {"pytest", start + ReplaceAll(end, "passed", "passed, 1 error"), Report(), "fail .*pytest reports 1 failure"},
      {"pytest", start + ReplaceAll(end, "passed", "passed, 1 rerun"), Report(), "fail .*was run again"},
      {"pytest", start + ReplaceAll(end, "passed", "passed, 1 rerun"),
       ReplaceAll(Report(), "</testsuite>", "<testcase classname='A' name='b'/></testsuite>"), "fail .*A.b.*"},
  });
}

TEST(LoneSigns, InAnyOutput) {
  ExpectSaid({{"plain", "ok\nFAIL" + std::string(4 * kMiB, '.'), "", "fail .*FAIL.*"},
              {"plain", "1: ok\n", "", "pass .*"},
              {"plain", "ok\nFAIL in a long line. then: Z and more\n", "", "fail .*"}});
  const char* unloadable = "t: error while loading shared libraries: libx.so: cannot open shared object file\n";
  EXPECT_TRUE(JudgementOf({"plain", unloadable, "", "", 1}).never_ran);
  EXPECT_TRUE(JudgementOf({"gtest", "a.cc:1:1: error: no\n", "", "", 1}).compile_error);
  EXPECT_FALSE(JudgementOf({"plain", "wrong\n", "", "", 1}).never_ran);
}

TEST(LoneSigns, OfTwoResultsAtTheSameInstantTheFailureDecides) {
  const GateResult pass{.verdict = Verdict::kPass}, fail{.verdict = Verdict::kFail};
  EXPECT_THAT(Decide({&pass, &fail}).deciding, testing::ElementsAre(&fail));
  EXPECT_THAT(Decide({&fail, &pass}).deciding, testing::ElementsAre(&fail));
}

}  // namespace
}  // namespace assay
