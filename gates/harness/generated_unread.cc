// Claim: changed code that the parser did not read is not measured, wherever its campaign's results go.
#include <nlohmann/json.hpp>

#include "gates/harness/generated.h"

namespace assay::test {
namespace {

using records::MutantSource;

class Unread : public WithMutgen {
 protected:
  static constexpr const char* kNext = "int Next(int a) { return a + 1; }\n";

  // A commit, and then a change whose one mutant is killed, followed by `more`.
  void Change(const std::string& more) const {
    Program("c", "#include \"src/a.h\"\nint Next(int a) { return a; }\n",
            "int Next(int);\nint main(void) { return Next(3) != 4; }\n");
    Write("src/a.h", "");
    Commit();
    Write("src/a.c", std::string("#include \"src/a.h\"\n") + kNext + more);
  }

  // Line 4 is compiled by gcc alone.
  void ChangeUnderAnIf(const std::string& comment = "") const {
    Change("#ifndef __clang__\nint Less(int a) { return a < 3; }" + comment + "\n#endif\n");
  }

  std::vector<std::int64_t> LinesOf(const std::string& file) const {
    for (const MutantSource& source : Generate("--list").All<MutantSource>()) {
      if (source.file == file) return source.unread;
    }
    return {-1};
  }
};

TEST_F(Unread, AChangeUnderAnIfThatIsNotTakenIsNotMeasured) {
  ChangeUnderAnIf();
  for (const std::string flags : {"", "--operator arithmetic", "--switchable", "--sample 1", "--rebuild"}) {
    const Ran ran = Generate("--since HEAD " + flags);
    EXPECT_EQ(ran.code, 3) << ran;
    EXPECT_EQ(Fate(ran, "a - 1"), flags == "--rebuild" ? "killed rebuilt" : "killed");
    EXPECT_EQ(Fate(ran, "a < 3; }` was not read"), "not_measured");
  }
  EXPECT_THAT(Run("assay mutate --generate --since HEAD"), Exits(3, "src/a.c:4"));
  EXPECT_THAT(Run("assay mutate --generate"), Exits(0, "no mutant for 1 line that libclang did not read"));
  Commit();
  Replace("src/a.c", "a + 1", "1 + a");
  EXPECT_EQ(Generate("--since HEAD").code, 0);
}

TEST_F(Unread, ItStaysSoInAPlanAShardTheEvidenceAndTheReport) {
  ChangeUnderAnIf();
  Must("assay mutate --generate --plan $OUTSIDE/all; assay mutate --generate --since HEAD --plan $OUTSIDE/changed");
  for (const std::string flags : {"all --since HEAD", "changed --since HEAD", "changed"}) {
    const Ran ran = Generate("--report $OUTSIDE/report --run-plan $OUTSIDE/" + flags);
    EXPECT_EQ(ran.code, 3) << ran;
    EXPECT_EQ(ran.Only<GeneratedSummary>().not_measured, 1);
  }
  const auto report = nlohmann::json::parse(ReadFile(outside() / "report"));
  const auto& line = report.at("files").at("src/a.c").at("mutants").at(1);
  EXPECT_EQ(line.at("status"), "Pending");
  EXPECT_THAT(Generate("--since HEAD --export --id " + line.at("id").get<std::string>()), Exits(2, "is no edit"));
  for (const int shard : {1, 2}) Generate(fmt::format("--since HEAD --shard {0}/2 --out $OUTSIDE/s/{0}.jsonl", shard));
  const Ran merged = Run("assay merge $OUTSIDE/s --json");
  EXPECT_EQ(merged.code, 3) << merged;
  EXPECT_EQ(merged.Only<GeneratedSummary>().killed, 1);
  EXPECT_THAT(Run("assay run; assay evidence").out, HasSubstr("Generated mutants: 1 not measured<"));
}

TEST_F(Unread, ItIsAnnotatedAfterTheSurvivors) {
  Change("#ifndef __clang__\nint Less(int a) { return a < 3; }\n#endif\nint Spare(int a) { return a; }\n");
  Must("assay mutate --generate --since HEAD --plan $OUTSIDE/changed");
  for (const std::string flags : {"--since HEAD", "--run-plan $OUTSIDE/changed"}) {
    const Ran ran = Run("assay mutate --generate --github " + flags);
    EXPECT_THAT(ran, Exits(1, ")\n::warning file=src/a.c,line=4,title=Mutant not measured%3A unread::"));
    EXPECT_LT(ran.out.find("::warning file=src/a.c,line=6,"), ran.out.find("::warning file=src/a.c,line=4,"));
  }
}

TEST_F(Unread, OnlyAChangeIsAnnotatedWhenItsGateMeasuresNothing) {
  Change("");
  Write("assay.toml", ReplaceAll(Read("assay.toml"), "build/t", "false"));
  EXPECT_THAT(Run("assay mutate --generate --github --since HEAD"),
              Exits(3, "::warning file=src/a.c,line=2,title=Mutant not measured"));
  EXPECT_THAT(Run("assay mutate --generate --github"), AllOf(Exits(3, "not measured"), Not(Exits(3, "::warning"))));
}

TEST_F(Unread, ACommentExcusesIt) {
  ChangeUnderAnIf("  // assay-equivalent: nothing calls it yet");
  const Ran ran = Generate("--since HEAD");
  EXPECT_EQ(ran.code, 0) << ran;
  EXPECT_EQ(ran.Only<GeneratedSummary>().equivalent, 1);
}

TEST_F(Unread, ALineWithAnErrorIsNotMeasuredByTheSitesThatItKeeps) {
  Change("");
  const std::string start = "#ifndef __clang__\n#define MOST 9\n#endif\n";
  const std::string line = "int Next(int a) { if (a > MOST) a = MOST; return a + 1; }";
  Write("src/a.c", start + line + "\n");
  EXPECT_THAT(Run("assay mutate --generate --since HEAD"), Exits(3, "did not read 1 changed line: src/a.c:4\n"));
  Write("src/a.c", start + line + "  // assay-equivalent(unread): MOST is gcc's\n");
  EXPECT_THAT(Run("assay mutate --generate --since HEAD"), Exits(0, "1 mutant: 1 killed"));
  Commit();
  Write("src/a.c", Read("src/a.c") + "// A note.\n");
  EXPECT_THAT(Run("assay mutate --generate --since HEAD"), Exits(0, "nothing to try"));
}

TEST_F(Unread, AChangedHeaderIsReadInTheUnitsThatIncludeItThroughOthers) {
  Change("");
  Write("src/a.h", "#define FAST 1\ntypedef int Number;\n#include \"middle.h\"\n");
  Write("src/middle.h", "#include \"deep.inl\"\n");
  Commit();
  Write("src/deep.inl", "#if FAST\nstatic inline Number Twice(Number a) { return a * 2; }\n#endif\n");
  EXPECT_EQ(Generate("--since HEAD --list").Only<MutantSite>().replacement, "a / 2");
}

TEST_F(Unread, EveryCommandOfAFileIsRead) {
  Change(
      "#ifdef B\n#define EXTRA(x) x\nint B1(int);\n#else\n#define EXTRA(x)\n#endif\n"
      "void Step(int* a) { (void)a; EXTRA(*a = *a * 2;) }\n");
  Write("build.ninja", Read("build.ninja") + "build build/b.o: cc src/a.c\n  flags = -I. -MD -DB\n");
  Must("ninja -t compdb cc >build/compile_commands.json");
  EXPECT_THAT(Sites(), testing::Contains("*a * 2 => *a / 2"));
}

TEST_F(Unread, AFileThatIsIncludedInsideAClassOrAFunctionHasSites) {
  Write("src/member.inl", "static int Less(int a) { return a < 3; }\n");
  Write("src/body.inl", "a = a * 2;\n");
  Program("cc",
          "struct S {\n#include \"member.inl\"\n};\nint f(int a) {\n#include \"body.inl\"\n  return S::Less(a);\n}\n",
          "int f(int);\nint main() { return f(1) != 1 || f(2) != 0; }\n");
  const Ran ran = Generate();
  EXPECT_EQ(Fate(ran, "a <= 3"), "survived rebuilt");
  EXPECT_EQ(Fate(ran, "`a / 2`"), "killed rebuilt");
  EXPECT_EQ(Fate(ran, "`a = a * 2` is left out"), "killed rebuilt");
  EXPECT_EQ(Fate(ran, "`S::Less(a)` becomes"), "killed");
  EXPECT_EQ(ran.Only<GeneratedSummary>().in_macros, 0);
}

TEST_F(Unread, AnErrorLeavesTheUnitsHeadersInDoubtUnlessAnotherUnitReadsThem) {
  Change("");
  Write("src/on.inc", "#ifndef __clang__\n#define IN_RANGE(a) if (a)\n#endif\n");
  Write("src/a.h", "#include \"on.inc\"\nstatic inline void Step(int* a) {\n  IN_RANGE(a)\n    ++*a;\n}\n");
  EXPECT_THAT(Run("assay mutate --generate --since HEAD"),
              AllOf(Exits(3, "src/a.h may lack sites"), Exits(3, "src/a.h:4")));
  Write("src/b.c", "#define IN_RANGE(a) if (a)\n#include \"src/a.h\"\n");
  EXPECT_THAT(LinesOf("src/a.h"), IsEmpty());
  EXPECT_THAT(Generate("--list").err, AllOf(HasSubstr("src/a.c may lack"), Not(HasSubstr("src/a.h may lack"))));
}

TEST_F(Unread, OnlyLinesThatCouldHoldASiteCountHoweverTheFileIsSaved) {
  Change("");
  const std::string code =
      "#ifdef __cplusplus\nextern \"C\" {\n  // a + b\n# define SUM(a) \\\n  (a + 1)\n#elif 0\nif (a) {\n} else {\n"
      "  return a;\n#else\nint Read(int);\n#endif\n#if 0\nf(a,\n  b,\n  /* c,\n  d */ e);\nRESET;\nnamespace a::b "
      "{\nbreak; }\n#endif";
  for (const std::string& text : {code, "\xEF\xBB\xBF" + ReplaceAll(code, "\n", "\r\n")}) {
    Write("src/a.h", text);
    EXPECT_THAT(LinesOf("src/a.h"), ElementsAre(7, 9, 14, 15, 17, 18));
  }
}

TEST_F(Unread, ALineIsReadIfAnyInclusionOrUnitTakesIt) {
  Change("#define AGAIN\n#include \"src/a.h\"\n");
  Write("src/a.h", "#ifdef AGAIN\nint A(int);\n#endif\n#ifdef OTHER\nint B(int);\n#endif\n");
  EXPECT_THAT(LinesOf("src/a.h"), ElementsAre(5));
  Write("src/b.c", "#define OTHER\n#include \"src/a.h\"\n");
  EXPECT_THAT(LinesOf("src/a.h"), IsEmpty());
}

}  // namespace
}  // namespace assay::test
