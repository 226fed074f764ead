// Real GoogleTest, CTest and script runs get the verdict that they deserve.
#include "gates/harness/support.h"

namespace assay::test {
namespace {

class Gtest : public InProject {
 public:
  std::string Verdict(const std::string& filter, const std::string& keys = "", const std::string& before = "") {
    Gate(fmt::format("runner = 'gtest'\ncommand = ['sample_gtest', '--gtest_filter={}']\n{}", filter, keys));
    return Said(RunGate("", before));
  }
};

TEST_F(Gtest, EachEndingHasItsVerdict) {
  EXPECT_EQ(Verdict("Good.*"), "pass");
  EXPECT_THAT(Verdict("Good.*:Bad.Fails"), Is("fail", "Bad.Fails"));
  EXPECT_THAT(Verdict("Good.*:Bad.Crashes"), Is("fail", "signal 9"));
  EXPECT_THAT(Verdict("Good.*:Shy.Skips"), Is("not_measured", "no second card"));
  EXPECT_EQ(Verdict("Good.*:Shy.Skips", "allow_skip = { 'Shy.Skips' = 'one card' }"), "pass");
  EXPECT_THAT(Verdict("Good.*:Shy.DISABLED_Off"), Is("not_measured", "Shy.DISABLED_Off"));
  EXPECT_THAT(Verdict("Good.*:Shy.PrintsSkip"), Is("not_measured", "no model"));
  EXPECT_THAT(Verdict("Nothing.*"), Is("not_measured", "zero tests"));
  EXPECT_THAT(Verdict("Good.*", "env = { SAMPLE_NO_CARD = '1' }"), Is("not_measured", "skipped them all"));
}

TEST_F(Gtest, AnEarlyExitIsNotAPassEvenWhenTheLogHidesIt) {
  EXPECT_THAT(Verdict("Good.*:Bad.ExitsWithZero"), Is("not_measured", "Bad.ExitsWithZero"));
  Gate(
      "runner = 'gtest'\ncommand = 'sample_gtest --gtest_filter=Good.*; sample_gtest --gtest_filter=Bad.ExitsWithZero "
      ">/dev/null'");
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "exited before"));
}

TEST_F(Gtest, OneBinaryDoesNotHideAnotherThatMeasuredNothing) {
  const auto after = [&](const std::string& flags) {
    Gate(fmt::format(
        "runner = 'gtest'\ncommand = 'sample_gtest {}; sample_gtest --gtest_brief --gtest_filter=Good.Two'", flags));
    return Said(RunGate());
  };
  EXPECT_EQ(after("--gtest_brief --gtest_filter=Good.One"), "pass");
  EXPECT_THAT(after("--gtest_brief --gtest_filter=Bad.ExitsWithZero"), Is("not_measured", "exited before"));
  Gate("runner = 'gtest'\ncommand = 'sample_gtest --gtest_no_such_flag; sample_gtest --gtest_filter=Good.Two'");
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "printed its help"));
}

TEST_F(Gtest, AnEarlyExitBehindAScriptIsSeenByAnyRunner) {
  Script("check",
         "GTEST_BRIEF=1 sample_gtest --gtest_filter=$1 | tee /dev/null\n"
         "sample_gtest --gtest_filter=Good.Two; env -u GTEST_OUTPUT sample_gtest --gtest_brief --gtest_list_tests >&2; "
         "echo ok");
  const auto of = [&](const std::string& runner, const std::string& test) {
    Write("build/CTestTestfile.cmake", fmt::format("add_test(t ../check {})", test));
    const std::string command = runner == "ctest" ? "ctest --test-dir build" : "./check " + test;
    Gate(runner == "plain" ? Plain(command)
                           : fmt::format("runner = '{}'\nin_place = true\ncommand = '{}'", runner, command));
    return Said(RunGate());
  };
  for (const std::string runner : {"gtest", "ctest", "plain"}) {
    EXPECT_EQ(of(runner, "Good.One"), "pass") << runner;
    EXPECT_THAT(of(runner, "Bad.ExitsWithZero"), Is("not_measured", "stopped before its summary")) << runner;
  }
}

TEST_F(Gtest, AProgramWhoseOutputIsHiddenCountsAsASkip) {
  const auto of = [&](const std::string& script, const std::string& keys = "") {
    Gate(keys + Plain(script + "; echo ok"));
    return Said(RunGate());
  };
  const std::string good = "sample_gtest --gtest_filter=Good.One",
                    exits = "sample_gtest --gtest_filter=Bad.ExitsWithZero";
  const auto hidden = Is("not_measured", "tests of sample_gtest that the log does not name (output hidden");
  for (const std::string hide : {" >/dev/null", " >$OUTSIDE/log", " | wc -l"}) {
    EXPECT_THAT(of(good + "; " + good + "; " + exits + hide), hidden) << hide;
  }
  EXPECT_EQ(of(good + " >$OUTSIDE/log; cat $OUTSIDE/log"), "pass");
  EXPECT_EQ(of(good + " >/dev/null; " + good), "pass");
  EXPECT_EQ(of("sample_gtest --gtest_list_tests >/dev/null"), "pass");
  EXPECT_EQ(of("! assay run --runner gtest -- " + exits + " >/dev/null"), "pass");
  EXPECT_EQ(of(good + " >/dev/null", "allow_skip = [{ reason = 'output hidden', why = 'long' }]\n"), "pass");

  const auto with_reports = [&](const std::string& second) {
    Gate(fmt::format("runner = 'junit'\nreport = 'build/*.xml'\ncommand = '{0} {2} >/dev/null; {1} {2} >/dev/null'",
                     good, second, "--gtest_output=xml:build/"));
    return Said(RunGate());
  };
  EXPECT_EQ(with_reports("sample_gtest --gtest_filter=Good.Two"), "pass");
  EXPECT_THAT(with_reports(exits), hidden);
}

TEST_F(Gtest, AnUnknownFlagIsNotAPass) {
  EXPECT_THAT(Said(RunGate("--runner gtest -- sample_gtest --gtest_no_such_flag")), Is("not_measured"));
}

TEST_F(Gtest, InheritedSelectorsAreClearedAndTheGatesOwnAreKept) {
  Gate("runner = 'gtest'\ncommand = 'sample_gtest'\nenv = { GTEST_FILTER = 'Good.*:Bad.Fails' }");
  const GateResult result = RunGate("", "GTEST_TOTAL_SHARDS=9 GTEST_SHARD_INDEX=0 TESTBRIDGE_TEST_ONLY=Good.One");
  EXPECT_EQ(result.passed, 2);
  EXPECT_THAT(result.failed_tests, ElementsAre("Bad.Fails"));
}

TEST_F(Gtest, SeveralBinariesAndOwnReportPathsAreRead) {
  Gate(
      "runner = 'gtest'\ncommand = 'sample_gtest --gtest_filter=Good.One; sample_gtest --gtest_filter=Good.Two "
      "--gtest_output=xml:build/r.xml'");
  const GateResult result = RunGate();
  EXPECT_EQ(Said(result), "pass");
  EXPECT_EQ(result.passed, 2);
}

TEST_F(Gtest, RunsWithNoConfigAndNoRepositoryAndLeavesNothing) {
  Must("rm -rf .git .gitignore");
  EXPECT_EQ(Said(RunGate("--runner gtest -- sample_gtest --gtest_filter='Good.*'")), "pass");
  const GateResult failed = RunGate("--runner gtest -- sample_gtest --gtest_filter=Bad.Fails");
  EXPECT_THAT(ReadFile(failed.log), HasSubstr("[  FAILED  ] Bad.Fails"));
  EXPECT_THAT(ListFolder(root()), IsEmpty());
}

class Ctest : public InProject {
 public:
  std::string Verdict(const std::string& filter, const std::string& properties = "",
                      const std::string& command = "ctest --test-dir build") {
    Write("build/CTestTestfile.cmake",
          fmt::format("add_test(good sample_gtest --gtest_filter=Good.*)\nadd_test(t sample_gtest --gtest_filter={})\n"
                      "set_tests_properties(t PROPERTIES LABELS l {})\n",
                      filter, properties));
    Gate(fmt::format("runner = 'ctest'\nin_place = true\ncommand = '{}'", command));
    return Said(RunGate());
  }
};

TEST_F(Ctest, EachEndingHasItsVerdict) {
  EXPECT_EQ(Verdict("Good.One"), "pass");
  EXPECT_EQ(Verdict("Good.One", "", "cd build && ctest -j2 -V --output-junit r.xml"), "pass");
  EXPECT_THAT(Verdict("Bad.Fails"), Is("fail", "Bad.Fails"));
  EXPECT_THAT(Verdict("Bad.Fails", "", "ctest --test-dir build || true"), Is("fail"));
  EXPECT_THAT(Verdict("Good.One", "DISABLED ON"), Is("not_measured", "disabled"));
  EXPECT_THAT(Verdict("Bad.Fails", "SKIP_RETURN_CODE 1"), Is("fail"));
  EXPECT_THAT(Verdict("Good.One", "", "ctest --test-dir build -R nothing"), Is("not_measured", "zero tests"));
  EXPECT_THAT(Verdict("Good.One", "", "ctest --test-dir build -N"), Is("not_measured"));
}

TEST_F(Ctest, WhatCtestCallsPassedIsJudgedByItsOutput) {
  EXPECT_THAT(Verdict("Shy.Skips"), Is("not_measured", "Shy.Skips"));
  EXPECT_THAT(Verdict("Nothing.*"), Is("not_measured", "zero tests"));
  EXPECT_THAT(Verdict("Bad.ExitsWithZero"), Is("not_measured"));
  EXPECT_THAT(Verdict("Bad.Fails", "PASS_REGULAR_EXPRESSION RUN"), Is("fail"));
  EXPECT_THAT(Verdict("Flaky.*", "", "ctest --test-dir build --repeat until-pass:2"), Is("fail"));
}

TEST_F(Ctest, AGoogleTestProgramCountsItsOwnTestsEvenWhenItIsBrief) {
  for (const std::string flag : {"", "--gtest_brief"}) {
    Write("build/CTestTestfile.cmake",
          fmt::format("add_test(t sample_gtest --gtest_filter=Good.*:Shy.Skips {})", flag));
    Gate(
        "runner = 'ctest'\nin_place = true\ncommand = 'ctest --test-dir build -V'\nrequire_tests = ['t']\n"
        "allow_skip = [{ reason = 'no second card', why = 'one card' }]");
    const GateResult result = RunGate();
    EXPECT_EQ(Said(result), "pass") << flag;
    EXPECT_EQ(result.passed, 2) << flag;
    EXPECT_EQ(result.skipped, 1) << flag;
  }
}

TEST_F(Ctest, ASkipPastTheFirstKilobyteIsSeenThroughNinjaToo) {
  Write("build/build.ninja", "rule run\n  command = ctest\nbuild test: run\n");
  EXPECT_THAT(Verdict("Shy.PrintsSkipLate", "", "ninja -C build test"), Is("not_measured", "no model"));
  EXPECT_EQ(Verdict("Good.One", "", "ninja -C build test"), "pass");
}

TEST_F(Ctest, TwoGatesOnOneBuildFolderDoNotMixTheirLogs) {
  Write("build/CTestTestfile.cmake", "add_test(a sleep 0.1)\nadd_test(b sleep 0.1)\n");
  Gate(
      "runner = 'ctest'\ncommand = 'ctest --test-dir build -R a'\n[gate.h]\nrunner = 'ctest'\ncommand = 'ctest "
      "--test-dir build -R b'");
  EXPECT_THAT(Run("assay run -j2"), Exits(0, "2 pass"));
}

using Scripts = InProject;

TEST_F(Scripts, AReportFromAnEarlierRunIsNotRead) {
  Write("good.xml", "<testsuite><testcase name='a'/></testsuite>");
  Gate(
      "runner = 'junit'\nreport = 'out/r.xml'\ncommand = 'mkdir -p out; test -n \"${LAZY-}\" || cp good.xml "
      "out/r.xml'");
  const GateResult first = RunGate();
  EXPECT_EQ(Said(first), "pass");
  const GateResult second = RunGate("", "touch -d tomorrow out/r.xml; LAZY=1");
  EXPECT_THAT(Said(second), Is("not_measured", "left from an earlier run"));
  EXPECT_EQ(second.digest, first.digest);
}

TEST_F(Scripts, NoFailureInAScriptIsLost) {
  for (const char* script :
       {"false; echo ok", "false | cat; echo ok", "x=$(false; true); echo ok", "no-such-program; echo ok"}) {
    Gate(Plain(script));
    EXPECT_THAT(Said(RunGate()), Is("fail")) << script;
  }
}

TEST_F(Scripts, ASlipInTheFlagsOfALoneCommandIsRefused) {
  EXPECT_THAT(Run("assay run --runner gtets -- sample_gtest"), Exits(2, "did you mean 'gtest'?"));
  EXPECT_THAT(Run("assay run --runner plain --pass-line '(' -- sample_gtest"), Exits(2, "("));
  EXPECT_THAT(Run("assay run -- sample_gtest"), Exits(2, "--runner is required"));
}

TEST_F(Scripts, AnArrayReachesNoShell) {
  Gate("runner = 'plain'\npass_line = '^\\$HOME; \\*$'\ncommand = ['echo', '$HOME;', '*']");
  EXPECT_EQ(Said(RunGate()), "pass");
}

TEST_F(Scripts, AFailedBuildFailsTheGateThoughItsCommandWouldPass) {
  Gate("build = 'echo broken; exit 4'\n" + Plain("echo ok"));
  EXPECT_THAT(Run("assay run"), AllOf(Exits(1, "the build failed: exit code 4"), Exits(1, "| broken")));
}

TEST_F(Scripts, HandedRecordsAreKeptButCannotSpeakForTheHarness) {
  Write("r", "{\"kind\":\"speed\",\"version\":1,\"gb_per_s\":5}\n" +
                 records::Write(GateResult{.gate = "other", .verdict = records::Verdict::kPass}));
  Gate(Plain("cat r >>$ASSAY_RECORDS; echo ok"));
  EXPECT_EQ(RunGate().gate, "g");
  EXPECT_THAT(Run("assay evidence"), Exits(0, "gb_per_s=5"));
  Write("r", "not json");
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "bad record"));
}

TEST_F(Scripts, AGateIsNoBetterThanTheRecordsThatItHandsIn) {
  Gate(Plain("cat r >>$ASSAY_RECORDS; echo ok"));
  for (const std::string verdict : {"pass", "fail", "not_measured"}) {
    Write("r", fmt::format(R"({{"kind":"speed","version":1,"verdict":"{}","reason":"too slow"}})", verdict));
    EXPECT_THAT(Said(RunGate()),
                Is(verdict, verdict == "pass" ? "" : "its speed record says " + verdict + ": too slow"));
  }
}

}  // namespace
}  // namespace assay::test
