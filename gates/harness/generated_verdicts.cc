// Claim: a switched mutant gets the verdict that a build of its own would, whatever the shape of the project.
#include <nlohmann/json.hpp>

#include "gates/harness/generated.h"

namespace assay::test {
namespace {

constexpr const char* kCode = R"(int Clamp(int a, int most) {
  if (a > most) a = most;
  return a;
}
int Unused(int a) { return a; }
)";
constexpr const char* kTest = "int Clamp(int, int);\nint main(void) { return Clamp(1, 5) != 1 || Clamp(9, 5) != 5; }\n";

using Verdicts = WithMutgen;

TEST_F(Verdicts, OneBuildAgreesWithABuildForEachAndWithAnyNumberOfWorkers) {
  Program("c", kCode, kTest);
  const std::string before = Fingerprint(*this);
  const Ran ran = Generate("-j1");
  EXPECT_EQ(ran.code, 1);
  EXPECT_EQ(Fate(ran, "a <= most"), "killed");
  EXPECT_EQ(Fate(ran, "a >= most"), "survived");
  EXPECT_EQ(Fate(ran, "`a = most` is left out"), "killed");
  const auto summary = ran.Only<GeneratedSummary>();
  EXPECT_THAT((std::array{summary.killed, summary.survived, summary.not_reached, summary.rebuilt}),
              ElementsAre(3, 1, 1, 0));
  EXPECT_EQ(Outcomes(Generate("-j3 --fresh")), Outcomes(ran));
  const Ran rebuilt = Generate("--rebuild");
  EXPECT_EQ(rebuilt.Only<GeneratedSummary>().rebuilt, 5);
  EXPECT_EQ(Outcomes(rebuilt), ReplaceAll(Outcomes(ran), "not_reached", "survived"));
  EXPECT_EQ(Outcomes({{.out = Generate("--shard 1/2").out + Generate("--shard 2/2").out}}), Outcomes(ran));
  EXPECT_EQ(Fingerprint(*this), before);
}

TEST_F(Verdicts, SurvivorsAreShownByFunctionAndLaunchChoicesLast) {
  Program("c",
          "int Block(int a) { return a * 1; }\nint Scale(int a) {\n  if (a == 7) a = a + 1 + 2;\n  return a * 1;\n}\n"
          "int Unused(int a) { return a + 3 + 4; }\n",
          "int Block(int), Scale(int);\nint main(void) { return Block(1) != Scale(1); }\n");
  Must("assay mutate --generate --operator arithmetic --plan $OUTSIDE/plan");
  Must("sed -i '/Block/s/\"launch\":false/\"launch\":true/' $OUTSIDE/plan");
  const Ran ran = Run("assay mutate --generate --run-plan $OUTSIDE/plan | grep -v '^    '");
  EXPECT_THAT(
      Split(ran.out, '\n'),
      ElementsAre("src/a.c, in Scale:", Is("not_reached", "src/a.c:3"), Is("not_reached", "src/a.c:3"),
                  Is("survived", "src/a.c:4"),
                  Is("not_reached", "src/a.c:6  no gate reaches any of the 2 mutants in Unused"),
                  "src/a.c, in Block, only in the choice of a launch configuration:", Is("survived", "src/a.c:1"),
                  StartsWith("6 mutants: "), StartsWith("caught 0"), StartsWith("next: ")))
      << ran;
  const Ran records = Generate("--run-plan $OUTSIDE/plan");
  EXPECT_EQ(records.code, 1);
  EXPECT_THAT(records.All<MutantResult>(), testing::SizeIs(6));
  EXPECT_EQ(records.All<MutantResult>().at(0).function, "Block:1");
}

TEST_F(Verdicts, AConstexprFunctionSwitchesOnlyWhereNoConstantSeesIt) {
  Write("src/a.h", R"(constexpr int Late(int a) { return a + 1; }
constexpr int Both(int a) { return a + 2; }
constexpr int Early(int a) { return a + 3; }
constexpr int Spare(int a) { return a + 4; }
)");
  Program("cc", "#include \"a.h\"\nint Plain(int a) { return Late(a) * 2; }\n", R"(#include "src/a.h"
int Plain(int);
constexpr int both = Both(1);
constexpr int early = Early(1);
int main(int one, char**) { return Plain(one) != 4 || Both(one) != both || early != 4 || Spare(one) == 99; }
)");
  const Ran ran = Generate("--operator arithmetic");
  EXPECT_EQ(Fate(ran, "a - 1"), "killed");
  EXPECT_EQ(Fate(ran, "/ 2"), "killed");
  EXPECT_EQ(Fate(ran, "a - 2"), "survived rebuilt");  // Switched, only one side of its test would change.
  EXPECT_EQ(Fate(ran, "a - 3"), "killed rebuilt");
  EXPECT_EQ(Fate(ran, "a - 4"), "survived rebuilt");
}

TEST_F(Verdicts, ABranchThatOnlyASwitchWouldLeadToGivesNoKill) {
  Write("src/a.h", "constexpr int Twice(int a) { return __builtin_is_constant_evaluated() ? a * 2 : a + a; }\n");
  Program("cc", "#include \"a.h\"\n",
          "#include \"src/a.h\"\nconst int six = Twice(3);\nint main() { return six != 6; }\n");
  const Ran ran = Generate("--operator arithmetic");
  EXPECT_EQ(Fate(ran, "a / 2"), "killed rebuilt");
  EXPECT_EQ(Fate(ran, "a - a"), "survived rebuilt");
}

TEST_F(Verdicts, AnUnobservedGateThatRunsAnInstalledCopyMeasuresNothing) {
  Program("c", kCode, kTest, "$OUTSIDE/installed; echo ok");
  Write("assay.toml", Read("assay.toml") + "observe = false\n");
  Must("ninja; cp build/t $OUTSIDE/installed");
  const Ran ran = Generate();
  EXPECT_EQ(Fate(ran, "is left out"), "not_measured");
  EXPECT_THAT(ran, Exits(3, "may run an installed copy"));
}

TEST_F(Verdicts, AResultIsReusedUntilAnInputChanges) {
  Program("c", kCode, kTest);
  const auto reused = [&] {
    return std::ranges::count(Generate("--report r.json").All<MutantResult>(), true, &MutantResult::reused);
  };
  EXPECT_EQ(reused(), 0);
  EXPECT_EQ(reused(), 5);
  env["DTYPE"] = "fp8";
  EXPECT_EQ(reused(), 0);
  Replace("tests/t.c", " || Clamp(9, 5) != 5", "");
  EXPECT_EQ(reused(), 0);
  EXPECT_EQ(Fate(Generate(), "is left out"), "not_reached");
}

TEST_F(Verdicts, TwoProgramsASharedLibraryAndATemplateInTwoUnits) {
  Write("src/a.h", "template <class T> T Sum(T a, T b) { return a + b; }\nint Twice(int a);\n");
  Write("src/a.cc", "#include \"a.h\"\nint Twice(int a) { return Sum(a, 0) * 2; }\n");
  Write("tests/one.cc", "#include \"src/a.h\"\nint main() { return Twice(4) != 8; }\n");
  Write("tests/two.cc", "#include \"src/a.h\"\nint main() { return Sum(1, 2) != 3; }\n");
  Build(
      "build build/a.o: cxx src/a.cc\nbuild build/a.so: link build/a.o\n  libs = -shared\n"
      "build build/one.o: cxx tests/one.cc\nbuild build/one: link build/one.o build/a.so\n"
      "build build/two.o: cxx tests/two.cc\nbuild build/two: link build/two.o\n",
      Plain("build/one; echo ok") + "[gate.h]\n" + Plain("build/two; echo ok"));
  const Ran ran = Generate("--operator arithmetic");
  EXPECT_EQ(ran.code, 0) << ran;
  EXPECT_THAT(ran.All<MutantResult>(),
              ElementsAre(testing::Field(&MutantResult::gate, "g"), testing::Field(&MutantResult::gate, "h")));
  Replace("assay.toml", "[gate.h]", "[gate.h]\nbuild = 'ninja build/two'");
  EXPECT_EQ(Outcomes(Generate("--operator arithmetic")), Outcomes(ran));
}

TEST_F(Verdicts, AConstantIsReallyChangedAndAnInvalidMutantSpoilsNoOther) {
  Program("cc",
          "template <class T> long Gap(T p, T q) {\n  return q - p;\n}\nint Size() {\n  const int n = 5 + 3;\n  char "
          "a[n];\n"
          "  return static_cast<int>(Gap(a, a + 1)) * static_cast<int>(sizeof(a));\n}\n",
          "int Size();\nint main() { return Size() != 8; }\n");
  const Ran ran = Generate("--operator arithmetic");
  EXPECT_EQ(ran.code, 0) << ran;
  EXPECT_EQ(Fate(ran, "5 - 3"), "killed rebuilt");
  EXPECT_EQ(Fate(ran, "q + p"), "not_built rebuilt");
  EXPECT_EQ(Fate(ran, "`a - 1`"), "killed");
}

TEST_F(Verdicts, AChangedLineWhoseMutantDoesNotCompileGetsAnotherOrIsNotMeasured) {
  Program("cc",
          "template <class T> long Gap(T p, T q) {\n  return 0;\n}\nint Next(int a) {\n  return a;\n}\n"
          "long One(char* p) { return Gap(p, p + 1); }\n",
          "int Next(int);\nlong One(char*);\nint main() { char b[2]; One(b); return Next(3) != 4; }\n");
  Commit();
  Replace("src/a.cc", "return 0", "return q - p");
  Replace("src/a.cc", "return a", "return a + 1");
  const Ran ran = Generate("--since HEAD --report $OUTSIDE/report");
  EXPECT_EQ(ran.code, 1) << ran;
  EXPECT_EQ(Fate(ran, "q + p"), "not_built rebuilt");
  EXPECT_EQ(Fate(ran, "`q - p` becomes `0`"), "survived");
  EXPECT_EQ(ran.All<MutantResult>().size(), 3U);
  EXPECT_EQ(nlohmann::json::parse(ReadFile(outside() / "report"))["files"]["src/a.cc"]["mutants"].size(), 3U);
  for (const std::string flags : {"--operator arithmetic", "--shard 1/1"})
    EXPECT_THAT(Run("assay mutate --generate --since HEAD " + flags), Exits(3, "changed line src/a.cc:2")) << flags;
}

TEST_F(Verdicts, LinesBytesAndBranchesStayAsTheyWere) {
  Program("c",
          "\xEF\xBB\xBFint Line(int a) {\r\n  if (a) a = (unsigned char)\"\xE9\"[0] // Latin-1 \"\r\n    + 0;\r\n  "
          "else a = 7;\r\n"
          "  return a == 0xE9 ? __LINE__ : 0;\r\n}",
          "int Line(int);\nint main(void) { return Line(1) != 5; }\n");
  const Ran ran = Generate();
  EXPECT_EQ(Fate(ran, "- 0`"), "survived");
  EXPECT_EQ(Fate(ran, "+ 0` is left out"), "killed");
  EXPECT_EQ(ran.Only<GeneratedSummary>().rebuilt, 0) << ran;
  for (const MutantResult& result : ran.All<MutantResult>())
    Must("assay mutate --generate --export --id " + result.mutant);
  EXPECT_THAT(Run("assay mutate --check"), Exits(0, "6 apply"));
}

TEST_F(Verdicts, CodeThatRunsInTheBuildOrWithoutTheEnvironmentIsRebuilt) {
  Program("c", "int f(int a) { return a + 1; }\n", "int f(int);\nint main(void) { return f(1) != 2; }\n",
          "env -i build/t; echo ok");
  EXPECT_EQ(Fate(Generate("--operator arithmetic"), "a - 1"), "killed rebuilt");
  Write("build.ninja",
        Read("build.ninja") + "rule run\n  command = $in; echo $$? >$out\nbuild build/made: run build/t\n");
  Replace("assay.toml", "env -i build/t", "grep -q 0 build/made");
  for (int run = 0; run < 2; ++run)
    EXPECT_EQ(Fate(Generate("--fresh --operator arithmetic"), "a - 1"), "killed rebuilt");
}

TEST_F(Verdicts, AMakefileThatKnowsNoHeadersStillGetsEachMutant) {
  Write("src/a.h", "enum { kSum = 2 + 1, kIdle = 4 + 1 };\nstatic int Get(int a) { return a * kSum; }\n");
  Program("c", "#include \"a.h\"\nint f(void) { return Get(3); }\n",
          "int f(void);\nint main(void) { return f() != 9; }\n");
  Write("Makefile", "build/t: src/a.c tests/t.c\n\tmkdir -p build && cc -o $@ $^\n");
  Replace("assay.toml", "'ninja'", "'make'");
  const Ran ran = Generate("--operator arithmetic");
  EXPECT_EQ(Fate(ran, "a / kSum"), "killed");
  EXPECT_EQ(Fate(ran, "2 - 1"), "killed rebuilt");
  EXPECT_EQ(Fate(ran, "4 - 1"), "survived rebuilt");
}

TEST_F(Verdicts, AGateThatDoesNotPassKillsNothingAndLeavesSurvivorsUnmeasured) {
  Program("c", kCode, kTest);
  const std::string config = Read("assay.toml");
  for (const std::string& other : {Plain("build/t; false"), Plain("echo ok") + "gpus = 1"}) {
    Write("assay.toml", config + "[gate.other]\n" + other);
    const Ran ran = Generate();
    EXPECT_EQ(ran.code, 3) << ran;
    EXPECT_EQ(Fate(ran, "a <= most"), "killed");
    EXPECT_EQ(Fate(ran, "a >= most"), "not_measured");
    EXPECT_EQ(Generate("--gate other").Only<GeneratedSummary>().not_measured, 5);
  }
  Write("tests/t.c", "syntax error");
  EXPECT_THAT(Run("assay mutate --generate --gate g"), Exits(3, "without a mutant, the build failed"));
}

TEST_F(Verdicts, SwitchesThatFailTheBaselineAreGivenUp) {
  Program("c", kCode, kTest, "grep -q ASSAY_BOARD build/t && exit 1; build/t; echo ok");
  EXPECT_EQ(Fate(Generate("--operator boundary"), "a >= most"), "survived rebuilt");
}

TEST_F(Verdicts, SurvivorsAreShownReportedAnnotatedAndExported) {
  Program(
      "c",
      std::string(kCode) + "int Half(int a) { return /* \xC3\xA9 */ a % 2; }  // assay-equivalent(return): a reason\n",
      kTest);
  const Ran ran = Run("assay mutate --generate --github --report \"$OUTSIDE/r.json\"");
  EXPECT_THAT(ran, Exits(1, "    - if (a > most) a = most;\n    + if (a >= most) a = most;\n"));
  EXPECT_THAT(
      ran.out,
      HasSubstr("\n::warning file=src/a.c,line=2,title=Mutant survived%3A boundary::- if (a > most) a = most;%0A+ if"));
  EXPECT_THAT(ran.out, HasSubstr("a %25 2"));
  const auto file = nlohmann::json::parse(ReadFile(outside() / "r.json")).at("files").at("src/a.c");
  EXPECT_EQ(file.at("source"), Read("src/a.c"));
  std::map<std::string, Strings> ids;
  for (const auto& mutant : file.at("mutants")) ids[mutant.at("status")].push_back(mutant.at("id"));
  EXPECT_THAT(
      (std::array{ids["Killed"].size(), ids["Survived"].size(), ids["NoCoverage"].size(), ids["Ignored"].size()}),
      ElementsAre(3, 1, 2, 1));
  EXPECT_EQ(file.at("mutants").back().at("location").dump(),
            R"({"end":{"column":39,"line":6},"start":{"column":34,"line":6}})");
  Must(fmt::format("assay mutate --generate --export --id {} --id {}", ids["Killed"].at(0), ids["Survived"].at(0)));
  EXPECT_EQ(Run("assay mutate " + ids["Killed"].at(0)).code, 0);
  const auto curated = Run("assay mutate --json " + ids["Survived"].at(0)).Only<MutantResult>();
  EXPECT_EQ(Name(curated.outcome), "survived");
  EXPECT_THAT(curated.change, HasSubstr("+  if (a >= most)"));
}

// What schema 2 of mutation-testing-elements requires, and what its viewer looks up.
TEST_F(Verdicts, TheReportHasWhatItsViewerNeeds) {
  WriteSample(*this);
  Replace("src/add.c", " + BIAS", "");
  EXPECT_EQ(Generate("--operator arithmetic --report $OUTSIDE/report").code, 0);
  const auto report = nlohmann::json::parse(ReadFile(outside() / "report"));
  EXPECT_EQ(report.at("schemaVersion"), "2");
  EXPECT_EQ(report.at("thresholds").dump(), R"({"high":85,"low":60})");
  EXPECT_EQ(report.at("framework").at("name"), "assay");
  const auto& file = report.at("files").at("src/add.c");
  EXPECT_EQ(file.at("language"), "c");
  std::map<std::string, std::string> tests;
  for (const auto& gate : report.at("testFiles")) {
    for (const auto& test : gate.at("tests")) tests[test.at("id")] = test.at("name");
  }
  const auto& mutant = file.at("mutants").at(0);
  EXPECT_TRUE(mutant.at("id").is_string() && mutant.at("duration").is_number()) << mutant;
  EXPECT_EQ(mutant.at("mutatorName"), "arithmetic");
  EXPECT_EQ(mutant.at("replacement"), "a - b");
  EXPECT_EQ(tests[mutant.at("killedBy").at(0)], "adds");
}

TEST_F(Verdicts, SurvivorsGoIntoTheEvidenceAndNoKillStandsInForACuratedOne) {
  Program("c", kCode, kTest);
  Write("assay.toml", Read("assay.toml") + "[evidence]\nrequire_mutants = true\n");
  Commit();
  Generate();
  MakeEvidence();
  EXPECT_THAT(ReadFile(outside() / "body"), AllOf(HasSubstr("src/a.c:2"), HasSubstr("+ if (a >= most)")));
  EXPECT_THAT(Said(Verify()), Is("missing", "it has no mutant"));
}

TEST_F(Verdicts, WithoutADatabaseCMakeIsAskedForOneAndCTestRunsTheTestThatReaches) {
  WriteSample(*this);
  Replace("src/add.c", "a + b", "a + b * 1");
  Write("CMakeLists.txt", Read("CMakeLists.txt") + "add_test(NAME z.slow COMMAND sleep 1)\n");
  const Ran ran = Generate("--operator return --operator arithmetic");
  EXPECT_EQ(Fate(ran, "`a - b * 1`"), "killed");
  for (const MutantResult& result : ran.All<MutantResult>()) {
    if (result.outcome != records::Outcome::kKilled) continue;
    EXPECT_THAT(result.killed_by, ElementsAre("adds"));
    EXPECT_THAT(ReadFile(result.log), AllOf(HasSubstr("/1 Test"), Not(HasSubstr("z.slow"))));
  }
  EXPECT_FALSE(fs::exists(root() / "build"));
}

}  // namespace
}  // namespace assay::test
