// Claim: neither the choice of tests, a limit, nor what an earlier run left behind decides a generated mutant's
// verdict.
#include "gates/harness/generated.h"

namespace assay::test {
namespace {

constexpr const char* kCallsF = "int f(int);\nint main(void) { return f(2); }\n";

using Runs = WithMutgen;

TEST_F(Runs, OnlyTheFailedTestRunsAgainAndASurvivorHasPassedThemAll) {
  Write("src/a.cc",
        "int busy = 0;\nint Add(int a) { return a + 1; }\nvoid Work() {\n  busy = 1;\n  busy = 0;\n}\n"
        "int Scale(int a) { return a * 1; }\n");
  Write("tests/t.cc", R"(#include <gtest/gtest.h>
extern int busy;
int Add(int), Scale(int);
void Work();
bool ready = false;
struct T : testing::Test {
  void SetUp() override { usleep(60000); }
};
TEST_F(T, Works) { Work(), ready = true; }
TEST_F(T, IsIdle) { EXPECT_EQ(busy, 0); }
TEST_F(T, NeedsAnother) { EXPECT_TRUE(Scale(2) == 2 && ready); }
TEST_F(T, Adds) { EXPECT_EQ(Add(1), 2); }
)");
  Build(
      "build build/a.o: cxx src/a.cc\nbuild build/t.o: cxx tests/t.cc\n"
      "build build/t: link build/a.o build/t.o\n  libs = -lgtest_main -lgtest -pthread\n",
      "runner = 'gtest'\ncommand = 'build/t'");
  const Ran ran = Generate("-j1");
  EXPECT_EQ(Fate(ran, "a / 1"), "survived");        // Alone, the test that reaches it fails anyway.
  EXPECT_EQ(Fate(ran, "`busy = 0` is"), "killed");  // By a test that does not reach it.
  const MutantResult add = ran.All<MutantResult>().at(1);
  EXPECT_THAT(add.killed_by, ElementsAre("T.Adds"));
  EXPECT_THAT(ReadFile(add.log), Not(HasSubstr("T.Works")));
  EXPECT_THAT(ReadFile(Generate("--confirm").All<MutantResult>().at(1).log), HasSubstr("T.Works"));
}

TEST_F(Runs, AFailureThatNeedsATestToRunAloneIsNoKill) {
  Write("src/a.cc",
        "int table = 0;\nvoid Fill() { table = 2 * 3 + 1 - 1; }\nint Get() {\n  if (table == 0) Fill();\n  return "
        "table;\n}\n");
  Write("tests/t.cc", R"(#include <gtest/gtest.h>
void Fill();
int Get();
TEST(T, Fills) { usleep(100000), Fill(); }
TEST(T, Gets) { EXPECT_EQ(Get(), 6); }
)");
  Build(
      "build build/a.o: cxx src/a.cc\nbuild build/t.o: cxx tests/t.cc\n"
      "build build/t: link build/a.o build/t.o\n  libs = -lgtest_main -lgtest -pthread\n",
      "runner = 'gtest'\ncommand = 'build/t'");
  EXPECT_EQ(Fate(Generate("-j1"), "table != 0"), "survived");
}

TEST_F(Runs, APlainGateIsEndedAtItsFirstFailureUnlessAllOfItIsAskedFor) {
  Program("c", "int f(int a) {\n  a = a - 2;\n  return a * 1;\n}\n", kCallsF,
          "if ! build/t; then echo bad: one; echo bad: two; test -e $OUTSIDE/go || sleep 600; touch $OUTSIDE/end; fi; "
          "echo ok",
          "min_timeout = 30");
  Write("assay.toml", Read("assay.toml") + "fail_lines = ['^bad: (?<test>.*)']\n");
  const Ran ran = Generate("-j1 --operator arithmetic");
  EXPECT_EQ(Fate(ran, "a + 2"), "killed");
  EXPECT_EQ(Fate(ran, "a / 1"), "survived");
  EXPECT_THAT(ran.All<MutantResult>().at(0).killed_by, ElementsAre("one"));
  EXPECT_FALSE(Stat(outside() / "end"));
  Write(outside() / "go", "");
  EXPECT_THAT(Generate("--confirm --operator arithmetic").All<MutantResult>().at(0).killed_by,
              ElementsAre("one", "two"));
}

TEST_F(Runs, ALineThatFailsNoWholeRunEndsNone) {
  Program("c", "int f(int a) { return a - 2; }\n", kCallsF, "build/t || echo FAIL, as expected; sleep 0.1; echo ok");
  EXPECT_EQ(Fate(Generate("--operator arithmetic"), "a + 2"), "killed");
  Write("assay.toml", Read("assay.toml") + "fail_lines = []\n");
  EXPECT_EQ(Fate(Generate("--operator arithmetic"), "a + 2"), "survived");
}

TEST_F(Runs, ACompileErrorAfterALineThatFailsIsNoKill) {
  Program("c", "int f(int a) { return a - 2; }\n", kCallsF,
          "ninja; build/t || { echo FAILED: x.o; sleep 0.1; echo x.c:1:1: error: no; exit 1; }; echo ok");
  EXPECT_THAT(Fate(Generate("--rebuild --operator arithmetic"), "a + 2"), Not(StartsWith("killed")));
}

TEST_F(Runs, AFlakyFailureIsNoKill) {
  Program("c", "int f(int a) { return 0 * a; }\n", kCallsF,
          "build/t; echo >>\"$OUTSIDE/runs\"; test $(wc -l <\"$OUTSIDE/runs\") != 2; echo ok");
  for (const std::string flags : {"", "--rebuild"}) {
    fs::remove(outside() / "runs");
    EXPECT_THAT(Fate(Generate("-j1 --operator arithmetic " + flags), "0 / a"), StartsWith("survived")) << flags;
  }
}

TEST_F(Runs, AGateThatReadsTheSourceKillsNothingByOurAdditions) {
  Program("c", "// Licence\nint f(int a) { return 0 * a; }\n", kCallsF,
          "head -1 src/a.c | grep Licence; build/t; echo ok");
  const Ran ran = Generate();
  EXPECT_EQ(Fate(ran, "0 / a"), "survived rebuilt");
  EXPECT_EQ(Fate(ran, "becomes `0`"), "not_measured rebuilt");  // Its unused parameter is an error.
}

TEST_F(Runs, ARunThatIsMerelySlowGetsItsTrueVerdict) {
  Program("c", "int f(int a) { return (a - 2) * 1; }\n", kCallsF,
          "status=0; build/t || status=1; if test -e \"$OUTSIDE/ran\"; then sleep 1; fi; touch \"$OUTSIDE/ran\"; test "
          "$status = 0; echo ok",
          "min_timeout = 200");
  const Ran ran = Generate("-j2 --operator arithmetic");
  EXPECT_EQ(Fate(ran, "`a + 2`"), "killed");
  EXPECT_EQ(Fate(ran, "/ 1`"), "survived");
}

TEST_F(Runs, AnEndlessLoopIsATimeoutAndALongOneIsNot) {
  Program("c",
          "#include <time.h>\nint f(int a) {\n  while (a > 2) continue;\n  while (a < 2 && clock() / CLOCKS_PER_SEC == "
          "0) continue;\n  return 0;\n}\n",
          kCallsF, "build/t; echo ok", "min_timeout = 4");
  const Ran ran = Generate("--operator boundary");
  EXPECT_EQ(Fate(ran, "a >= 2"), "timeout");
  EXPECT_EQ(Fate(ran, "a <= 2"), "survived");
}

TEST_F(Runs, AGateThatStopsPassingKillsNothing) {
  Program("c", "int f(int a) {\n  a = a - 2;\n  return a * 1;\n}\n", kCallsF,
          R"(build/t || touch "$OUTSIDE/spoilt"; test ! -e "$OUTSIDE/spoilt"; echo ok)");
  for (const char* flags : {"-j1", "-j2", "--confirm", "--rebuild"}) {
    fs::remove(outside() / "spoilt");
    const Ran ran = Generate(std::string("--fresh --operator arithmetic ") + flags);
    EXPECT_THAT(Fate(ran, "a + 2"), StartsWith("not_measured")) << flags;
    EXPECT_THAT(Fate(ran, "a / 1"), Not(StartsWith("killed"))) << flags;
    EXPECT_THAT(ran.out, HasSubstr("g no longer passes without a mutant")) << flags;
  }
}

TEST_F(Runs, ABuildThatStopsWorkingExcusesNoMutant) {
  Program("c", "int f(int a) { return 0 * a; }\n", kCallsF, "build/t; touch $OUTSIDE/full; echo ok");
  Replace("assay.toml", "'ninja'", "'test ! -e $OUTSIDE/full; ninja'");
  EXPECT_EQ(Fate(Generate("--rebuild --operator arithmetic"), "0 / a"), "not_measured");
}

TEST_F(Runs, AGateThatTurnsSlowTimesNothingOut) {
  Program("c", "int f(int a) {\n  a = a - 2;\n  return a * 1;\n}\n", kCallsF,
          R"(build/t || touch "$OUTSIDE/slow"; test ! -e "$OUTSIDE/slow" || sleep 30; echo ok)", "min_timeout = 0.5");
  EXPECT_EQ(Fate(Generate("-j1 --operator arithmetic"), "a / 1"), "not_measured");
}

TEST_F(Runs, AMutantThatEatsMemoryOrLeavesASpinningSessionIsStopped) {
  Program("c",
          "int Eat(void), Spin(void);\nint f(int a) {\n  if (a > 2) return Eat();\n  if (a < 2) return Spin();\n  "
          "return 0;\n}\n",
          R"(#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int Eat(void) { memset(malloc(200 << 20), 1, 200 << 20); return pause(); }
int Spin(void) {
  if (fork() != 0) return pause();
  printf("spinner %d\n", setsid()), fflush(stdout);
  for (;;) usleep(1000);
}
)" + std::string(kCallsF),
          "build/t; echo ok", "min_timeout = 1\nmemory = '64MiB'");
  const auto results = Generate("--operator boundary").All<MutantResult>();
  ASSERT_EQ(results.size(), 2U);
  for (const MutantResult& result : results) {
    EXPECT_EQ(Name(result.outcome), "timeout");
    if (result.line == 3) {
      EXPECT_THAT(result.reason, HasSubstr("memory cap"));
      continue;
    }
    const std::string log = ReadFile(result.log);
    ASSERT_THAT(log, StartsWith("spinner "));
    EXPECT_FALSE(fs::exists(fs::path("/proc") / Trim(log.substr(8))));
  }
}

TEST_F(Runs, WhatAKilledMutantLeavesKillsNoOther) {
  Write("tracked", "");
  for (const char* file : {"new", "tracked", "build/a.o"}) {
    Program("c", "int f(int a) {\n  a = a - 2;\n  return a * 1;\n}\n", kCallsF,
            fmt::format("grep -qs spoilt {0} && exit 1; build/t || {{ echo spoilt >>{0}; exit 1; }}; echo ok", file));
    for (const char* jobs : {"-j1", "-j2"}) {
      const Ran ran = Generate(std::string("--fresh --operator arithmetic ") + jobs);
      EXPECT_EQ(Fate(ran, "a + 2"), "killed") << file << jobs;
      EXPECT_EQ(Fate(ran, "a / 1"), "survived") << file << jobs;
    }
  }
}

TEST_F(Runs, AGateThatCannotRunBesideItselfRunsAlone) {
  for (const char* lock : {"lock", "\"$OUTSIDE/lock\""}) {
    Program("c", "int f(int a) { return 0 * (a + 1 + 2); }\n", kCallsF,
            fmt::format("build/t; mkdir {0}; sleep 0.15; rmdir {0}; echo ok", lock));
    EXPECT_EQ(Generate("-j3 --operator arithmetic").Only<GeneratedSummary>().survived, 3) << lock;
  }
}

TEST_F(Runs, AFailureBeforeTheMutantRanIsNotItsKill) {
  Program("c", "int f(int a) { return 0 * a; }\n", kCallsF,
          "test $(od -An -tu4 -N4 \"$ASSAY_BOARD\") -lt 2; build/t; echo ok");  // It fails when a mutant is chosen.
  EXPECT_EQ(Fate(Generate("-j1 --operator arithmetic"), "0 / a"), "survived rebuilt");
}

// The device's half of the run time, compiled for the host against a stand-in for the CUDA runtime.
class Selector : public WithCode {
 protected:
  Ran With(const std::string& copy_works, const std::string& main_ends, const std::string& check = "") {
    Write("cuda.h", R"(#define __CUDACC__
#define __CUDA_ARCH__ 900
#define __constant__
#define __device__
#define __host__
#define __forceinline__ inline
enum cudaError_t { cudaSuccess, cudaErrorNoDevice, cudaErrorUnknown };
inline bool started = false, reset = false;
inline cudaError_t cudaGetDeviceCount(int* count) { return *count = 1, cudaSuccess; }
inline cudaError_t cudaSetDevice(int) { return cudaSuccess; }
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline cudaError_t cudaMemcpyToSymbol(unsigned& to, const unsigned* from, unsigned long) {
  return !started && )" +
                        copy_works + R"( ? (to = *from, cudaSuccess) : cudaErrorUnknown;
}
template <class T> cudaError_t cudaMemcpyFromSymbol(void* to, T& from, unsigned long bytes) {
  return __builtin_memcpy(to, &from, bytes), reset ? cudaErrorUnknown : cudaSuccess;
}
)");
    Program("cc", "int Kernel(int a) { return (a + 1) * 1; }\nint Idle(int a) { return a - 1; }\n",
            "int Kernel(int);\nint main() { started = true; " + main_ends + "; return Kernel(1) != 2; }\n",
            check + "build/t; echo ok");
    Replace("build.ninja", "-fPIC", "-fPIC -include cuda.h");
    Write("assay.toml", Read("assay.toml") + "gpus = 1\nwatch = false\n");
    SetCards(kH100);
    WriteDevicePlan("src/a.cc", {{"a + 1", "a - 1", Form::kValue},
                                 {"(a + 1) * 1", "(a + 1) / 1", Form::kValue},
                                 {"a - 1", "a * 7", Form::kValue}});
    return Generate("--run-plan \"$OUTSIDE/plan\"");
  }
};

TEST_F(Selector, IsSetBeforeMainAndReadAtExit) {
  const Ran ran = With("true", "");
  EXPECT_EQ(Fate(ran, "becomes `a - 1`"), "killed");
  EXPECT_EQ(Fate(ran, "/ 1"), "survived");
  EXPECT_EQ(Fate(ran, "a * 7"), "not_reached");
  EXPECT_EQ(ran.All<MutantResult>().at(0).card, "NVIDIA H100");
}

TEST_F(Selector, ThatCannotBeSetOrIsLostGivesNoVerdict) {
  for (const auto& [copy_works, main_ends] : {std::pair("false", ""), {"*from == 0", ""}, {"true", "reset = true"}}) {
    const Ran ran = With(copy_works, main_ends);
    EXPECT_EQ(Fate(ran, "becomes `a - 1`"), "killed rebuilt") << copy_works;
    EXPECT_EQ(Fate(ran, "/ 1"), "survived rebuilt") << copy_works;
  }
}

TEST_F(Selector, InAKernelThatFailsWithSwitchesIsGivenUp) {
  const Ran ran = With("true", "", "grep -q ASSAY_ON src/a.cc && exit 1; ");
  EXPECT_THAT(ran.err, HasSubstr("fewer in each kernel"));
  EXPECT_EQ(Fate(ran, "/ 1"), "survived rebuilt");
}

}  // namespace
}  // namespace assay::test
