// Claim: sites are found by type and context, and the flags of `--generate` choose among them as they say.
#include "gates/harness/generated.h"

namespace assay::test {
namespace {

using testing::IsSupersetOf;
using testing::UnorderedElementsAre;

class Sites : public WithMutgen {
 protected:
  Strings Of(const std::string& code, const std::string& flags = "") const {
    Program("cc", code, "int main() {}\n");
    return WithCode::Sites(flags);
  }
};

TEST_F(Sites, EachOperatorMakesItsEdit) {
  EXPECT_THAT(Of("void g(int);\nint f(int a, int b, bool c) {\n  if (a < b) g(a % b);\n  while (!c) a <<= 1;\n"
                 "  for (int i = 0; c; ++i) --b;\n  return c ? a : b;\n}\nbool t() { return true; }\n"
                 "int* p(int* q) { return q; }\nint z() { return 0; }\n"),
              UnorderedElementsAre("a < b => a >= b", "a < b => a <= b", "g(a % b) => (void)0", "a % b => a / b",
                                   "!c => c", "a <<= 1 => a >>= 1", "a <<= 1 => (void)0", "c => !(c)", "--b => (void)0",
                                   "c => !(c)", "c ? a : b => 0", "true => false", "q => 0", "0 => 1"));
}

TEST_F(Sites, TypesRuleOutWhatCannotCompile) {
  EXPECT_THAT(Of("struct string {};\nstring operator+(string, string);\nbool operator==(string, string);\n"
                 "struct Out { Out& operator<<(int); };\nstruct V {};\nV operator*(V, V);\nV operator/(V, V);\n"
                 "void f(char* p, char* q, string s, Out o, V v) {\n"
                 "  long n = q - p; char* r = 1 + p; char* t = p + n; string u = s + s; Out& w = o << 1;\n"
                 "  bool same = s == u; V x = v * v;\n}\nauto deduced(char c) { return c; }\n"),
              UnorderedElementsAre("p + n => p - n", "s == u => !(s == u)", "v * v => v / v"));
}

TEST_F(Sites, AnEditKeepsTheShapeOfItsExpression) {
  EXPECT_THAT(
      Of("void f(bool a, bool b, bool c, int x, int* p) { bool r = a || b || c; int y = x+-x, z = x**p; }\n"),
      UnorderedElementsAre("a || b => (a && b)", "a || b || c => (a || b) && c", "x+-x => x - -x", "x**p => x / *p"));
}

TEST_F(Sites, WhatTheCompilerMustKnowIsRebuilt) {
  EXPECT_THAT(Of("template <int N> int Get();\nenum { kE = 1 + 1 };\nint global = 1 + 2;\n"
                 "constexpr int Twice(int x) { return x * 2; }\nconsteval int Thrice(int x) { return x * 3; }\n"
                 "template <int N> void f(int x, int d = 1 + 3) {\n  const int n = 2 + 3, m = N + 1, v = x + 1;\n"
                 "  int a[1 + 4], got = Get<1 + 5>();\n  static int s = 1 + 6;\n  unsigned long w{1 + 7};\n"
                 "  if constexpr (N + 2) {}\n  switch (x) { case 1 + 8: break; }\n  int plain = 1 + 9, size = sizeof(x "
                 "+ 2);\n}\n",
                 "--operator arithmetic"),
              UnorderedElementsAre("1 + 1 => 1 - 1 (rebuild)", "1 + 2 => 1 - 2 (rebuild)", "x * 2 => x / 2",
                                   "x * 3 => x / 3 (rebuild)", "1 + 3 => 1 - 3 (rebuild)", "2 + 3 => 2 - 3 (rebuild)",
                                   "N + 1 => N - 1 (rebuild)", "x + 1 => x - 1", "1 + 4 => 1 - 4 (rebuild)",
                                   "1 + 5 => 1 - 5 (rebuild)", "1 + 6 => 1 - 6 (rebuild)", "1 + 7 => 1 - 7 (rebuild)",
                                   "N + 2 => N - 2 (rebuild)", "1 + 8 => 1 - 8 (rebuild)", "1 + 9 => 1 - 9"));
  EXPECT_THAT(WithCode::Sites("--switchable --operator arithmetic"),
              ElementsAre("x * 2 => x / 2", "x + 1 => x - 1", "1 + 9 => 1 - 9"));
}

TEST_F(Sites, MacroBodiesAreCountedAndTheirArgumentsMutated) {
  EXPECT_THAT(
      Of("#define SQUARE(x) ((x) * (x))\n#define TWO 1 + 1\n"
         "void f(int a) {\n  int b = SQUARE(a + 1);\n  int c = a * TWO;\n  int d = a\n#if 1\n - 2\n#endif\n;}\n"),
      UnorderedElementsAre("a + 1 => a - 1", "a * TWO => a / TWO (rebuild)"));
  EXPECT_EQ(Generate("--list").Only<records::MutantSource>().in_macros, 3);
}

TEST_F(Sites, LoggingAndErrorTextAreLeftAlone) {
  EXPECT_THAT(
      Of("#include <assert.h>\n#include <stdio.h>\n#define LOG_INFO(x) printf(\"%d\", x)\n[[noreturn]] void Die(int);\n"
         "double log(double);\nvoid Login(), log_softmax(), LogInfo(int);\ntemplate <class... T> [[noreturn]] void "
         "Refuse(T...) { Die(1); }\nvoid "
         "f(int a) {\n  assert(a > 1);\n  LOG_INFO(a + 1);\n"
         "  fprintf(stderr, \"%d\", a + 2);\n  double l = log(a + 3);\n  Login();\n  log_softmax();\n  LogInfo(a + "
         "7);\n  Refuse(a + 6);\n  Die(a + 4);\n  "
         "throw a + 5;\n}\n"),
      UnorderedElementsAre("a + 3 => a - 3", "Login() => (void)0", "log_softmax() => (void)0"));
}

TEST_F(Sites, AHeaderHasItsSitesOnceAndAFileOutsideTheDatabaseHasThemToo) {
  Write("src/a.h", "template <class T> T Add(T a, T b) { return a + b; }\n");
  Write("src/alone.h", "inline void Step(int& a) { ++a; }\n");
  Write("src/new.cc", "#include \"src/a.h\"\nchar c = Add<char>(1, 2);\n");
  EXPECT_THAT(Of("#include \"src/a.h\"\nint i = Add(1, 2);\n"), ElementsAre("a + b => a - b", "++a => (void)0"));
  Write("src/new.cc", "#include \"absent.h\"\n");
  EXPECT_THAT(Run("assay mutate --generate src/new.cc"), Exits(3, "src/new.cc may lack sites"));
}

TEST_F(Sites, ACommentWithAReasonExcusesItsLine) {
  const std::string start = "void f(int a) {\n  const char* s = \"// assay-equivalent\";  // No assay-equivalent.\n";
  EXPECT_THAT(
      Of(start + "  int b = a + 1;  // assay-equivalent: unused\n  /* assay-equivalent(boundary): a is even */\n\n"
                 "  bool c = a < 3;\n  int d = a + 2;\n}\n"),
      ElementsAre("a < 3 => a >= 3", "a + 2 => a - 2"));
  for (const char* comment : {"// assay-equivalent", "/* assay-equivalent: */", "// assay-equivalent(bound): why"}) {
    Write("src/a.cc", start + comment + "\n}\n");
    EXPECT_THAT(Generate("--list"), Exits(2, "src/a.cc:3: ")) << comment;
  }
}

TEST_F(Sites, SinceTakesOneMutantOnEachChangedLineFromAnyFolder) {
  const std::string old =
      "int Old(int a) { return a * 2; }\n// A line.\n// Another.\n// Enough to know the file again.\n";
  Write("src/moved.cc", old);
  Of("int f(int a) { return a + 1; }\nint g(int a) { return a; }\n");
  Write("src/blob.h", std::string("\0\1", 2));
  Commit();
  EXPECT_THAT(Run("assay mutate --generate --since HEAD"), Exits(0, "nothing to try"));
  Must("mv src/moved.cc 'src/new name.cc'; rm src/blob.h; printf '\\0\\2' >data.bin; git config diff.noprefix true");
  Write("src/new name.cc", old + "int New(int a) { return a * 3; }\n");
  Write("src/a.cc", "int f(int a) { return a + 1; }\r\nint g(int a) { return a < 2 && a + 1 > 0; }\r\n");
  const Ran ran = Run("cd tests; assay mutate --generate --list --since HEAD");
  EXPECT_THAT(Split(ran.out, '\n'),
              ElementsAre(HasSubstr("src/a.cc:2  logical"), HasSubstr("src/new name.cc:5  arithmetic")))
      << ran;
  EXPECT_THAT(Split(Run("cd src; assay mutate --generate --list --since HEAD a.cc").out, '\n'), testing::SizeIs(1));
}

TEST_F(Sites, SinceMissesNoChangeInSilence) {
  Write("src/w.h", "");
  Write("src/on.inc", "#define WIDE 1\n");
  Of("#include \"on.inc\"\n#include \"w.h\"\n");
  Commit();
  Write("src/w.h", "#if WIDE\nint w(int a) { return a; }\n#endif\n");
  const Ran ran = Run("assay mutate --generate --since HEAD --plan \"$OUTSIDE/plan\"");
  EXPECT_THAT(ran, Exits(0, "no mutant for 2 changed lines: src/w.h:1, src/w.h:3\nwrote 1 site"));
  Write("src/on.inc", "");
  EXPECT_EQ(Generate("--list --since HEAD").Only<MutantSite>().mutator, "unread");
  Write("src/k.cc", "int k;\n");
  EXPECT_THAT(Generate("--since HEAD --run-plan \"$OUTSIDE/plan\""), Exits(2, "src/k.cc has changed"));
}

TEST_F(Sites, SinceNamesEveryChangedLineWithoutAMutant) {
  const std::string start = "int Put(int, int);\nvoid f(int a, int b) {\n  [[maybe_unused]] int c = Put(a,\n";
  Of(start + "      a);\n}\n");
  Commit();
  std::string code = start + "      -\n      b);\n}\n#if 1\n";
  for (int i = 0; i < 25; ++i) code += fmt::format("int h{}(int a);\n", i);
  Write("src/a.cc", code + "#endif\n// A comment.\nnamespace n {\n}\n");
  Strings lines = {"src/a.cc:4", "src/a.cc:5"};
  for (int line = 7; line <= 33; ++line) lines.push_back(fmt::format("src/a.cc:{}", line));
  EXPECT_THAT(Run("assay mutate --generate --since HEAD"),
              Exits(0, "no mutant for 30 changed lines: " + Join(lines) + ", src/a.cc:35\n"));
}

TEST_F(Sites, SinceGivesALaterLineOfAStatementItsMutantAndABlockInsideItNone) {
  Of("void Put(int, int), Run(void (*)());\nvoid f(int a, int b) {\n  Put(a + b,\n      a);\n"
     "  Run([] {\n    struct Old;\n  });\n}\n");
  Commit();
  Replace("src/a.cc", "a);", "b);");
  EXPECT_THAT(WithCode::Sites("--since HEAD"), ElementsAre(StartsWith("Put(a + b,\n      b) => ")));
  Commit();
  Replace("src/a.cc", "Old", "New");
  EXPECT_THAT(Run("assay mutate --generate --since HEAD"), Exits(0, "no mutant for 1 changed line: src/a.cc:6\n"));
}

TEST_F(Sites, SinceNamesALaterLineThatTheChosenMutantDoesNotSpan) {
  for (const char* first : {"Put(a + 1,\n", "Put(a,  // assay-equivalent(drop_call): it has no effect\n"}) {
    Of("void Put(int, int);\nvoid f(int a) {\n  Put(a,\n      0);\n}\n");
    Commit();
    Replace("src/a.cc", "Put(a,\n      0", first + std::string("      7"));
    EXPECT_THAT(Run("assay mutate --generate --list --since HEAD"),
                Exits(0, "no mutant for 1 changed line: src/a.cc:4\n"));
    Commit();
  }
}

TEST_F(Sites, APlanOfNoChangeRunsAndHoldsOnlyWhileThereIsNone) {
  Of("int f(int a) { return a + 1; }\n");
  Commit();
  Must("assay mutate --generate --since HEAD --plan \"$OUTSIDE/plan\"");
  const std::string run = "assay mutate --generate --since HEAD --run-plan \"$OUTSIDE/plan\"";
  EXPECT_THAT(Run(run), Exits(0, "nothing to try"));
  Replace("src/a.cc", "1", "2");
  EXPECT_THAT(Run(run), Exits(2, "lacks it"));
}

TEST_F(Sites, ASampleDependsOnItsSeedAlone) {
  const Strings all = Of("int f(int a) { return a + 1 + 2 + 3 + 4 + 5 + 6 + 7 + 8 + 9; }\n");
  const Strings three = WithCode::Sites("--sample 3");
  EXPECT_EQ(three.size(), 3U);
  EXPECT_THAT(WithCode::Sites("--sample 5"), IsSupersetOf(three));
  EXPECT_NE(WithCode::Sites("--sample 3 --seed 1"), three);
  EXPECT_EQ(WithCode::Sites("--sample 99"), all);
}

TEST_F(Sites, APlanThatLacksAFileIsRefused) {
  Write("src/b.h", "inline int g(int a) { return a + 2; }\n");
  Of("#include \"b.h\"\nint f(int a) { return g(a) + 1; }\n");
  Must("assay mutate --generate --plan $OUTSIDE/one src/a.cc; assay mutate --generate --plan $OUTSIDE/both");
  EXPECT_THAT(Generate("--run-plan $OUTSIDE/one src/a.cc src/b.h"), Exits(2, "has nothing of src/b.h"));
  Must("sed -i /b.h/d $OUTSIDE/both");
  EXPECT_THAT(Generate("--run-plan $OUTSIDE/both"), Exits(2, "has 1 file, and announces 2"));
}

TEST_F(Sites, APlanIsReadAsPeopleSaveItAndRefusedWhenItIsOfOtherSources) {
  const Strings all = Of("int f(int a) { return a + 1; }\n");
  Must("assay mutate --generate --plan plan");
  const std::string plan = Read("plan");
  Write("plan", "\xEF\xBB\xBF" + ReplaceAll(plan, "\n", "\r\n\r\n"));
  EXPECT_EQ(WithCode::Sites("--run-plan plan"), all);
  EXPECT_THAT(Generate("--plan plan"), Exits(2, "--run-plan runs a plan"));
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {plan.substr(0, plan.rfind('{')), "cut short"},
           {plan + plan.substr(plan.rfind('{')), "twice"},
           {ReplaceAll(plan, "\"end\":", "\"end\":9"), "plan:2: "},
           {ReplaceAll(plan, "\"mutant\":\"", "\"mutant\":\"../"), "is no site"},
           {ReplaceAll(plan, "src/a.cc", "../a.cc"), "has changed"},
           {"notes\n", "plan:1: "}}) {
    Write("plan", text);
    EXPECT_THAT(Generate("--run-plan plan"), Exits(2, cause));
  }
  Write("plan", plan);
  Replace("src/a.cc", "1", "2");
  EXPECT_THAT(Generate("--run-plan plan"), Exits(2, "src/a.cc has changed"));
}

TEST_F(Sites, TheDatabaseOfEachBuildIsFoundInAnyFolder) {
  Write("a.c", "int f(int a) {\n#if WAY == 1\n  a += 1;\n#elif WAY == 2\n  a += 2;\n#else\n  a += 3;\n#endif\n}\n");
  Write(
      "make.sh",
      R"(mkdir -p "$1"; printf '[{"directory": "%s", "file": "a.c", "command": "cc -DWAY=%s -c a.c"}]' "$PWD" $2 >"$1/compile_commands.json")");
  Write(".gitignore", "/build\n/out\n");
  Must("sh make.sh sample 3");  // It is a source, and no build's.
  const auto gate = [](const std::string& name, const std::string& build) {
    return fmt::format("[gate.{}]\nbuild = '{}'\n{}\n", name, build, Plain("echo ok"));
  };
  const std::string two = "version = 1\n" + gate("g", "sh make.sh out/dev 1") + gate("h", "sh make.sh out/deep/cuda 2");
  const auto sites = [&] { return Generate("--list --operator arithmetic").All<MutantSite>(); };
  const auto on_line = [](int line) { return testing::Field(&MutantSite::line, line); };
  Write("assay.toml", two);
  EXPECT_THAT(sites(), ElementsAre(on_line(3), on_line(5)));
  Write("assay.toml", two + gate("broken", "false"));
  EXPECT_THAT(Generate("--list"), Exits(0, "some sites may be missing: without a mutant, the build failed"));
  Must("sh make.sh build 3; sh make.sh out/dev 1; sh make.sh out/old 2");
  EXPECT_THAT(sites(), ElementsAre(on_line(3), on_line(7)));
  Write("assay.toml", two + "[mutants]\ncompile_commands = 'out/deep/cuda/compile_commands.json'\n");
  EXPECT_THAT(sites(), ElementsAre(on_line(5)));
}

TEST_F(Sites, SlipsAreRefusedByName) {
  Of("int f(int a) { return a; }\n");
  for (const auto& [flags, cause] :
       std::map<std::string, std::string>{{"--generate nowhere", "nowhere holds no"},
                                          {"--generate tests", "not a test"},
                                          {"--generate --operator boundry", "boundary"},
                                          {"--generate --id x", "--list"},
                                          {"--generate --export", "--id"},
                                          {"--generate --check", "curated"},
                                          {"--generate --run-plan lost", "lost is absent"},
                                          {"--generate --run-plan a --plan b", "not both"},
                                          {"--generate --list --shard 1/2", "divides a run"},
                                          {"--generate --plan new --shard 1/2", "divides a run"},
                                          {"--check --shard 1/2", "divides a run"},
                                          {"--rebuild", "--generate"}}) {
    EXPECT_THAT(Run("assay mutate " + flags), Exits(2, cause)) << flags;
  }
  Write("build/compile_commands.json", "[{");
  EXPECT_THAT(Generate(), Exits(2, "no compilation database"));
  Must("rm -r build");
  EXPECT_THAT(Generate(), Exits(2, "compile_commands"));
}

}  // namespace
}  // namespace assay::test
