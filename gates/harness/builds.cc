// Claim: gates are built no more often, and kept apart no longer, than a right answer needs.
#include "gates/harness/support.h"

namespace assay::test {
namespace {

class Builds : public InProject {
 protected:
  // The gates a and b. NAME stands for each one's name.
  void TwoGates(const std::string& build, const std::string& command) const {
    std::string config = "version = 1\n";
    for (const char* name : {"a", "b"}) {
      config += ReplaceAll(fmt::format("[gate.NAME]\nbuild = 'echo NAME >>$OUTSIDE/builds; mkdir -p build; {}'\n{}",
                                       build, Plain(command)),
                           "NAME", name);
    }
    Write("assay.toml", config);
  }

  // The builds since the last call.
  std::string Built() const { return std::string(Trim(Must("xargs <$OUTSIDE/builds; rm $OUTSIDE/builds"))); }

  // The sample, whose Makefile notes each build from nothing.
  void CountingSample() const {
    WriteSample(*this, Builder::kMake);
    Replace("assay.toml", "'make'", "'test -e build || echo cold >>$OUTSIDE/builds; make'");
  }
};

TEST_F(Builds, GatesWithDifferentBuildsRunAtTheSameTime) {
  TwoGates("date +%N >build/NAME; echo same >build/configured",
           "cat build/configured; touch $OUTSIDE/on/NAME; await test -e $OUTSIDE/on/a -a -e $OUTSIDE/on/b; echo ok");
  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT(Run("rm -rf $OUTSIDE/on; mkdir $OUTSIDE/on; assay run -j2"), Exits(0, "2 pass"));
    EXPECT_EQ(Built(), "a b");
  }
}

// PIN(2026-12-31): a build that clashes in the copy moves to one of its own, and from then on runs only once.
TEST_F(Builds, EachGateSeesItsOwnBuildWhenTwoWriteTheSameFile) {
  for (const auto& [file, builds] :
       {std::pair<std::string, std::string>("build/made", "a b"), {"$OUTSIDE/made", "a b a b"}}) {
    TwoGates("echo NAME >" + file, "grep -x NAME " + file + "; echo ok");
    EXPECT_THAT(Run("assay run -j2"), Exits(0, "2 pass")) << file;
    EXPECT_THAT(Run("rm $OUTSIDE/builds; assay run -j2"), Exits(0, "2 pass")) << file;
    EXPECT_EQ(Built(), builds) << file;
  }
  TwoGates("rm -f build/*; touch build/NAME", "test -e build/NAME; echo ok");
  EXPECT_THAT(Run("assay run -j2"), Exits(0, "2 pass"));
}

TEST_F(Builds, AFileThatTwoBuildsOnceWroteAlikeBelongsToNeither) {
  Must("echo same >a.in; echo same >b.in");
  TwoGates("cp NAME.in build/made", "cmp NAME.in build/made; echo ok");
  Write("assay.toml", Read("assay.toml") + "[gate.c]\n" + Plain("echo ok"));
  Must("assay run -j2 b c; echo other >b.in");
  EXPECT_THAT(Run("assay run -j2"), Exits(0, "3 pass"));
}

TEST_F(Builds, OneBuildDoesNotTakeAnothersObjectsOrOptionsForItsOwn) {
  WriteSample(*this, Builder::kMake);
  WriteSample(*this);
  Replace("src/add.c", "/* here */", "\n#ifdef BROKEN\nreturn 9;\n#endif");
  Replace("Makefile", "cc -c", "cc $(OWN) -c");
  Write("Makefile", Read("Makefile") + "broken: OWN = -DBROKEN\nbroken: build/add_test\n");
  const std::string cmake = "cmake -B build -G Ninja FLAGS; ninja -C build";
  for (const auto& [broken, sound] :
       {std::pair<std::string, std::string>("make broken", "make"),
        {ReplaceAll(cmake, "FLAGS", "-DCMAKE_C_FLAGS=-DBROKEN"), ReplaceAll(cmake, "FLAGS", "")}}) {
    Write("assay.toml", fmt::format("[gate.a]\nbuild = '{0}'\n{2}[gate.b]\nbuild = '{1}'\n{2}", broken, sound,
                                    Plain("build/add_test")));
    EXPECT_THAT(Said(RunGate("a")), Is("fail")) << broken;
    EXPECT_EQ(Said(RunGate("b")), "pass") << broken;
    EXPECT_THAT(Run("assay run -j2"), Exits(1, "1 pass, 1 fail")) << broken;
  }
}

// PIN(2026-12-31): each gate runs its own target, since it may not use a program that only the other's build makes.
TEST_F(Builds, TargetsOfOneFolderShareItsObjects) {
  WriteSample(*this);
  Write("CMakeLists.txt", Read("CMakeLists.txt") + "add_executable(other $<TARGET_OBJECTS:add_test>)\n");
  const std::string target = "$(test NAME = a && echo add_test || echo other)";
  TwoGates("cmake -B build -G Ninja; ninja -C build " + target, "build/" + target);
  for (const char* edit : {"true", "echo '/**/' >>src/add.h", "echo '#' >>CMakeLists.txt"}) {
    EXPECT_THAT(Run(fmt::format("{}; assay run -j2", edit)), Exits(0, "2 pass")) << edit;
    EXPECT_EQ(Built(), "a b") << edit;
  }
  EXPECT_EQ(Must("find .assay -name add.c.o | wc -l"), "1\n");
}

TEST_F(Builds, AGateCannotBorrowAProgramThatOnlyAnothersBuildMakes) {
  WriteSample(*this, Builder::kMake);
  WriteSample(*this);
  Write("CMakeLists.txt", Read("CMakeLists.txt") + "add_custom_target(other)\n");
  Write("Makefile", Read("Makefile") + "add_test: build/add_test\nother:\n");
  for (const std::string tool : {"cmake -B build -G Ninja; ninja -C build", "make"}) {
    TwoGates(tool + " $(test NAME = a && echo add_test || echo other)", "build/add_test");
    EXPECT_EQ(Said(RunGate("a")), "pass") << tool;
    EXPECT_THAT(Said(RunGate("b")), testing::Not(Is("pass"))) << tool;
  }
}

TEST_F(Builds, ABuildCannotBorrowAFileThatItDoesNotAskFor) {
  Write("build.ninja",
        "rule say\n  command = echo ok >$out\nrule copy\n  command = cp build/a $out\n"
        "build build/a: say\nbuild build/b: copy\n");
  Write(".gitignore", Read(".gitignore") + ".ninja_*\n");
  TwoGates("ninja build/NAME", "cat build/NAME");
  EXPECT_EQ(Said(RunGate("a")), "pass");
  EXPECT_THAT(Said(RunGate("b")), Is("fail", "the build failed"));
}

TEST_F(Builds, APassIsNotReusedOnceItsProgramIsOnlyAnothers) {
  WriteSample(*this);
  Write("CMakeLists.txt",
        Read("CMakeLists.txt") + "add_custom_target(a DEPENDS add_test)\nadd_custom_target(b DEPENDS add_test)\n");
  TwoGates("test -e build/build.ninja || cmake -B build -G Ninja; ninja -C build NAME", "build/add_test");
  EXPECT_THAT(Run("assay run -j2"), Exits(0, "2 pass"));
  Replace("CMakeLists.txt", "b DEPENDS add_test", "b");
  EXPECT_EQ(Said(RunGate("a")), "pass");
  EXPECT_THAT(Said(RunGate("b --changed")), testing::Not(Is("pass")));
}

TEST_F(Builds, CommandsThatCompileTakeTurnsAcrossBuilds) {
  Write("Makefile", "test:\n\tmkdir build/busy && sleep 0.2 && rmdir build/busy && echo ok\n");
  TwoGates("true", "make test");
  EXPECT_THAT(Run("assay run -j2"), Exits(0, "2 pass"));
}

TEST_F(Builds, SurvivorsCostNoBuildFromNothing) {
  CountingSample();
  Must("echo 1 >notes; echo 1 >other");
  WriteMutant(*this, "comment", "echo '/**/' >>src/add.c");
  WriteMutant(*this, "header", "echo '/**/' >>src/add.h");
  WriteMutant(*this, "notes", "echo 2 >notes");
  WriteMutant(*this, "other", "echo 2 >other");
  EXPECT_EQ(Outcomes(Run("assay mutate --json -j1")), "comment=survived header=survived notes=survived other=survived");
  EXPECT_EQ(Built(), "cold");
}

TEST_F(Builds, AChangeThatTheBuildMissesIsBuiltInAndOut) {
  CountingSample();
  Write("flags", "-DOFFSET=0\n");
  Replace("src/add.c", "+ BIAS", "+ OFFSET");
  Replace("Makefile", "cc -c", "cc $$(cat flags) -c");
  WriteMutant(*this, "a", "echo -DOFFSET=1 >flags");
  WriteMutant(*this, "b", "echo >>tests/add_test.c");
  EXPECT_EQ(Outcomes(Run("assay mutate --json -j1")), "a=killed b=survived");
}

TEST_F(Builds, AKeptCopyRemembersWhatItsBuildMisses) {
  WriteSample(*this);
  Write("flags", "-DOFFSET=0");
  Replace("src/add.c", "+ BIAS", "+ OFFSET");
  Replace("CMakeLists.txt", "add_executable", "file(READ flags flags)\nadd_definitions(${flags})\nadd_executable");
  WriteMutant(*this, "first", "echo >>src/add.c");
  WriteMutant(*this, "missed", "printf -- -DOFFSET=1 >flags");
  EXPECT_EQ(Outcomes(Run("assay mutate --json first")), "first=survived");
  for (int campaign = 0; campaign < 2; ++campaign)
    EXPECT_EQ(Outcomes(Run("assay mutate --json --fresh missed")), "missed=killed");
}

}  // namespace
}  // namespace assay::test
