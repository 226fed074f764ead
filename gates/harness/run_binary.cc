// Claim: the program that is judged is the one that a build from nothing would make.
//
// PIN(2026-12-31): builds are in assay's own copy, so a change that would have left a stale program gets its true
// verdict.
#include "gates/harness/support.h"

namespace assay::test {
namespace {

constexpr const char* kSubtract = "sed -i 's/a + b/a - b/' src/add.c;";

using Binary = InProject;

TEST_F(Binary, ContentThatArrivesWithAnOldMtimeIsBuilt) {
  WriteSample(*this);
  Must("sed 's/a + b/a - b/' src/add.c >$OUTSIDE/add.c; touch -d '1 hour ago' $OUTSIDE/add.c");
  const GateResult first = RunGate();
  EXPECT_EQ(Said(first), "pass");
  EXPECT_EQ(first.build, records::Build::kClean);
  EXPECT_EQ(first.executable_sha256, Must("sha256sum .assay/scratch/run/build/add_test").substr(0, 64));
  EXPECT_FALSE(fs::exists(root() / "build"));
  const GateResult second = RunGate("", "cp -p $OUTSIDE/add.c src/add.c;");
  EXPECT_THAT(Said(second), Is("fail"));
  EXPECT_EQ(second.build, records::Build::kIncremental);
  EXPECT_EQ(RunGate("--clean").build, records::Build::kClean);
}

TEST_F(Binary, ABuildByHandPlaysNoPart) {
  WriteSample(*this, Builder::kMake);
  Must("make; sed 's/a + b/a - b/' src/add.c >$OUTSIDE/add.c; touch -d '1 hour ago' $OUTSIDE/add.c");
  EXPECT_THAT(Said(RunGate("", "cp -p $OUTSIDE/add.c src;")), Is("fail"));
}

TEST_F(Binary, OrdinaryWorkCostsNoBuildFromNothing) {
  WriteSample(*this, Builder::kMake);
  Write("notes", "1");
  Commit();
  Must("assay run");
  for (const char* work :
       {"touch -d '1 day ago' src/* notes", "echo >>src/add.c", "git stash -q", "git mv notes other", "chmod +x other",
        "mkdir docs; echo >docs/Makefile", "tar -c --format=posix src >$OUTSIDE/t; tar -xf $OUTSIDE/t",
        "export SOME_SESSION_ID=1 PATH=$PATH:/nowhere"}) {
    const GateResult result = RunGate("", fmt::format("{};", work));
    EXPECT_EQ(Said(result), "pass") << work;
    EXPECT_EQ(result.build, records::Build::kIncremental) << work;
  }
}

TEST_F(Binary, TheUserMayGoOnEditingDuringTheRun) {
  WriteSample(*this, Builder::kMake);
  Gate("build = 'make'\n" + Plain("touch $OUTSIDE/started; await test -e $OUTSIDE/edited; build/add_test"));
  const Ran ran =
      Run(fmt::format("{{ await test -e $OUTSIDE/started; {} touch $OUTSIDE/edited; }} & assay run", kSubtract));
  EXPECT_THAT(ran, Exits(0, "1 pass"));
  EXPECT_THAT(Said(RunGate()), Is("fail"));
}

TEST_F(Binary, AHeaderThatOnlyOneOfItsUsersDeclaresReachesAll) {
  WriteSample(*this, Builder::kMake);
  Replace("Makefile", "tests/add_test.c\n\tcc -o $@ $^",
          "tests/add_test.c src/add.h\n\tcc -o $@ build/add.o tests/add_test.c");
  EXPECT_EQ(Said(RunGate()), "pass");
  const GateResult result = RunGate("", "sed -i 's/BIAS 0/BIAS 1/' src/add.h;");
  EXPECT_THAT(Said(result), Is("fail"));
  EXPECT_EQ(result.build, records::Build::kIncremental);
}

TEST_F(Binary, NewFlagsReachObjectsThatMakeThinksCurrent) {
  WriteSample(*this, Builder::kMake);
  Replace("src/add.c", "/* here */", "\n#ifdef BROKEN\nreturn 9;\n#endif");
  Replace("Makefile", "cc -c", "cc $(OWN) $(shell cat flags) $(CFLAGS) -c");
  Write("flags", "");
  Commit();
  for (const char* change : {"echo 'OWN = -DBROKEN' >>Makefile;", "echo -DBROKEN >flags;", "CFLAGS=-DBROKEN",
                             "OWN=-DBROKEN", "sed -i \"s/'make'/'make OWN=-DBROKEN'/\" assay.toml;"}) {
    EXPECT_EQ(Said(RunGate("", "git checkout -q .;")), "pass") << change;
    EXPECT_THAT(Said(RunGate("", change)), Is("fail")) << change;
  }
}

TEST_F(Binary, ANewCompilerOrSystemHeaderIsUsed) {
  WriteSample(*this, Builder::kMake);
  Must("mkdir $OUTSIDE/include; echo >$OUTSIDE/include/system.h; sed -i '1i #include <system.h>' src/add.c");
  Replace("Makefile", "cc -c", "cc -isystem $(OUTSIDE)/include -c");
  EXPECT_EQ(Said(RunGate()), "pass");
  EXPECT_THAT(Said(RunGate("", "echo '#error' >$OUTSIDE/include/system.h;")), Is("fail", "the build failed"));
  EXPECT_EQ(Said(RunGate("", "echo >$OUTSIDE/include/system.h;")), "pass");
  EXPECT_THAT(Said(RunGate("", "ln -s /bin/false $OUTSIDE/bin/cc;")), Is("fail", "the build failed"));
}

TEST_F(Binary, AStampDoesNotHideARemovedProduct) {
  Write("Makefile", "build/stamp:\n\tmkdir -p build; cp word build/word\n\ttouch $@\n");
  Write("word", "ok\n");
  Gate("build = 'make'\n" + Plain("cat build/word"));
  EXPECT_EQ(Said(RunGate()), "pass");
  EXPECT_EQ(RunGate("", "echo ok >>word;").passed, 2);
}

TEST_F(Binary, WhatAFailedRecipeLeavesIsNotTakenForFinished) {
  Write("Makefile", "build/out:\n\tmkdir -p build; echo ok >$@; false\n");
  Gate("build = 'make'\n" + Plain("cat build/out"));
  EXPECT_THAT(Said(RunGate()), Is("fail", "the build failed"));
  EXPECT_THAT(Said(RunGate()), Is("fail", "the build failed"));
}

TEST_F(Binary, ABuildFolderOutsideTheTreeIsBroughtUpToDate) {
  WriteSample(*this, Builder::kMake);
  Must("sed -i 's|build|$(OUTSIDE)/b|g' Makefile");
  Gate("build = 'make'\n" + Plain("$OUTSIDE/b/add_test"));
  EXPECT_EQ(Said(RunGate()), "pass");
  EXPECT_THAT(Said(RunGate("", "sed -i 's/BIAS 0/BIAS 1/' src/add.h;")), Is("fail"));
}

TEST_F(Binary, AnUnobservedBuildSaysSoAndStartsFromNothingAfterAChange) {
  WriteSample(*this, Builder::kMake, "observe_build = false");
  EXPECT_THAT(RunGate().unobserved, HasSubstr("observe_build"));
  EXPECT_EQ(RunGate().build, records::Build::kIncremental);
  const GateResult result = RunGate("", "sed -i 's/BIAS 0/BIAS 1/' src/add.h;");
  EXPECT_THAT(Said(result), Is("fail"));
  EXPECT_EQ(result.build, records::Build::kClean);
}

TEST_F(Binary, AProgramThatAssayDidNotBuildIsNotMeasured) {
  WriteSample(*this);
  Must("cmake -B build -G Ninja; ninja -C build; cmake -B $OUTSIDE/b -G Ninja; ninja -C $OUTSIDE/b");
  Script("run-tests", "cd build; for t in *_test; do ./$t; done");
  for (const std::string& keys : {Plain("build/add_test"), Plain("./run-tests"), Plain("$OUTSIDE/b/add_test"),
                                  "observe = false\n" + Plain("build/add_test")}) {
    Gate(keys);
    EXPECT_THAT(Said(RunGate()), Is("not_measured", "add `build = ")) << keys;
    Gate("in_place = true\n" + keys);
    const GateResult trusted = RunGate();
    EXPECT_EQ(Said(trusted), "pass") << keys;
    EXPECT_TRUE(trusted.in_place);
  }
}

TEST_F(Binary, AListOfTestsThatAssayDidNotWriteIsNotMeasured) {
  Write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(p NONE)\nenable_testing()\nadd_test(t true)\n");
  Gate("runner = 'ctest'\ncommand = 'ctest --test-dir build'");
  Must("cmake -B build; sed -i s/true/false/ CMakeLists.txt");
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "build/CTestTestfile.cmake"));
}

TEST_F(Binary, ACommandThatTurnsOutToBuildMovesToTheCopy) {
  WriteSample(*this, Builder::kMake);
  Script("check", "make && build/add_test");
  Gate(Plain("./check"));
  Must("make; sed -i 's/BIAS 0/BIAS 1/' src/add.h");
  EXPECT_THAT(Said(RunGate()), Is("fail"));
  const GateResult mended = RunGate("", "sed -i 's/BIAS 1/BIAS 0/' src/add.h;");
  EXPECT_EQ(Said(mended), "pass");
  EXPECT_EQ(mended.build, records::Build::kIncremental);
}

TEST_F(Binary, ABuildInPlaceThatMissesAChangeIsNotMeasured) {
  WriteSample(*this, Builder::kMake, "in_place = true");
  EXPECT_EQ(Said(RunGate()), "pass");
  EXPECT_THAT(Said(RunGate("", "sed -i 's/BIAS 0/BIAS 1/' src/add.h;")), Is("not_measured", "rm build/add"));
  EXPECT_TRUE(fs::exists(root() / "build/add_test"));
  EXPECT_THAT(Said(RunGate("", "rm -r build;")), Is("fail"));
}

TEST_F(Binary, WhatTheCopyLacksIsNamedWithTheLineThatMendsIt) {
  WriteSample(*this, Builder::kMake);
  Must("echo 'local_*' >>.gitignore; echo >src/local_a.h; echo '#include \"local_a.h\"' >>src/add.c");
  EXPECT_THAT(Said(RunGate()), Is("fail", "share = [\"src/local_a.h\"]"));
  EXPECT_EQ(Said(RunGate("", "printf '[mutants]\\nshare = [\"src/local_a.h\"]' >>assay.toml;")), "pass");

  WriteSample(*this);
  Must("cmake -B build -G Ninja");
  Gate("build = 'cmake --build build'\n" + Plain("build/add_test"));
  EXPECT_THAT(Said(RunGate()), Is("fail", "`in_place = true` to [gate.g]"));
  Gate("build = 'pip install -e .'\n" + Plain("echo ok"));
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "`in_place = true` to [gate.g]"));
}

TEST_F(Binary, ADeclaredFileThatGitIgnoresIsInTheCopy) {
  Write("build/model", "ok\n");
  Gate("build = 'true'\nfiles = ['build/model']\n" + Plain("cat build/model"));
  EXPECT_EQ(Said(RunGate()), "pass");
}

TEST_F(Binary, DeclaredOutputsReachTheUsersTreeAndNoLaterRun) {
  Gate("build = 'true'\noutputs = ['out/']\n" + Plain("mkdir out; echo 1 >out/table; echo >stray; echo ok"));
  EXPECT_EQ(Said(RunGate()), "pass");
  EXPECT_EQ(Said(RunGate()), "pass");
  EXPECT_EQ(Read("out/table"), "1\n");
  EXPECT_FALSE(fs::exists(root() / "stray"));
}

TEST_F(Binary, AMultiConfigBuildRuns) {
  WriteSample(*this);
  Gate(
      "build = 'cmake -S . -B build -G \"Ninja Multi-Config\"; cmake --build build --config Release'\n"
      "command = 'ctest --test-dir build -C Release'\nrunner = 'ctest'");
  EXPECT_EQ(Said(RunGate()), "pass");
}

class BothGenerators : public InProject, public testing::WithParamInterface<Builder> {
 public:
  // The sample, with more lines of CMake and a plain gate.
  void Sample(const std::string& cmake, const std::string& command = "build/add_test", const std::string& keys = "") {
    WriteSample(*this, GetParam(), keys);
    Replace("CMakeLists.txt", "add_test(NAME adds", cmake + "\nadd_test(NAME adds");
    Replace("assay.toml", "command = 'ctest --test-dir build'\nrunner = 'ctest'", Plain(command));
  }
  FileStat Object() const {
    return Stat(root() / ".assay/scratch/run/build/CMakeFiles/add_test.dir/src/add.c.o").value();
  }
};
INSTANTIATE_TEST_SUITE_P(Binary, BothGenerators, testing::Values(Builder::kNinja, Builder::kCMakeMake),
                         [](const auto& each) { return each.index == 0 ? "Ninja" : "Make"; });

TEST_P(BothGenerators, AnOptionsNewDefaultIsNotHiddenByTheCache) {
  Sample("option(BROKEN \"\" OFF)\nif(BROKEN)\nadd_definitions(-DBROKEN)\nendif()");
  Replace("src/add.c", "/* here */", "\n#ifdef BROKEN\nreturn 9;\n#endif");
  EXPECT_EQ(Said(RunGate()), "pass");
  EXPECT_THAT(Said(RunGate("", "sed -i 's/ OFF)/ ON)/' CMakeLists.txt;")), Is("fail"));
}

TEST_P(BothGenerators, ANewHeaderThatShadowsAnotherIsUsed) {
  Sample("target_include_directories(add_test PRIVATE absent include)");
  Must("mkdir include; echo >include/more.h; echo '#include <more.h>' >>src/add.c");
  EXPECT_EQ(Said(RunGate()), "pass");
  EXPECT_THAT(Said(RunGate("", "mkdir absent; echo '#error' >absent/more.h;")), Is("fail", "the build failed"));
}

TEST_P(BothGenerators, ANewSourceOrAnEditedListRecompilesNothingElse) {
  Sample("configure_file(v.in v.h)\ntarget_include_directories(add_test PRIVATE ${CMAKE_BINARY_DIR})");
  Must("echo >v.in; echo '#include \"v.h\"' >>src/add.c; assay run");
  const FileStat before = Object();
  for (const char* change :
       {"echo 'int more;' >src/more.c;", "echo '# note' >>CMakeLists.txt;", "echo >>tests/add_test.c;"}) {
    EXPECT_EQ(Said(RunGate("", change)), "pass") << change;
    EXPECT_EQ(Object(), before) << change;
  }
}

TEST_P(BothGenerators, WhatTheBuildNoLongerMakesIsNotUsed) {
  Sample(
      "configure_file(v.in v.h)\nadd_custom_command(OUTPUT w.h COMMAND touch w.h)\ntarget_sources(add_test PRIVATE "
      "w.h)\n"
      "target_include_directories(add_test PRIVATE ${CMAKE_BINARY_DIR})");
  Must("echo >v.in; printf '#include \"v.h\"\\n#include \"w.h\"\\n' >>src/add.c");
  Commit();
  for (const char* edit : {"/configure_file/d", "/w.h/d", "s/(add_test /(other /; /^add_test/d"}) {
    EXPECT_EQ(Said(RunGate("", "git checkout -q .;")), "pass") << edit;
    EXPECT_THAT(Said(RunGate("", fmt::format("sed -i '{}' CMakeLists.txt;", edit))), Is("fail")) << edit;
  }
}

TEST_P(BothGenerators, AnOldListOfTestsIsNotRun) {
  WriteSample(*this, GetParam());
  EXPECT_EQ(Said(RunGate()), "pass");
  Replace("CMakeLists.txt", "enable_testing()", "");
  EXPECT_THAT(Said(RunGate()), Is("not_measured"));
}

TEST_P(BothGenerators, ACopiedProjectDoesNotUseTheFirstOnesBuild) {
  Sample("");
  Must("assay run; cp -a . $OUTSIDE/copy");
  EXPECT_THAT(Said(RunGate("", fmt::format("cd $OUTSIDE/copy; {}", kSubtract))), Is("fail"));
}

TEST_P(BothGenerators, InputsMustHoldWhatTheProgramIsMadeFromAndNoMore) {
  Sample(
      "add_executable(other other.c)\ntarget_precompile_headers(add_test PRIVATE pch/p.h)\n"
      "add_custom_command(OUTPUT v.h COMMAND ${CMAKE_COMMAND} -E copy_if_different ${CMAKE_SOURCE_DIR}/v.txt v.h "
      "DEPENDS v.txt)\ntarget_sources(add_test PRIVATE v.h)\n"
      "target_include_directories(add_test PRIVATE ${CMAKE_BINARY_DIR})",
      "build/add_test", "inputs = ['*.c', '!other.c']");
  Must("echo 'int main(){}' >other.c; mkdir pch; echo >pch/p.h; echo '#include \"v.h\"' >>src/add.c; echo >v.txt");
  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT(Run("assay run"), Exits(2, "from CMakeLists.txt, pch/p.h, src/add.h, v.txt, which its `inputs`"));
  }
  Replace("assay.toml", "'*.c'", "'*.[ch]', '*.txt'");
  EXPECT_EQ(Said(RunGate()), "pass");
  Replace("assay.toml", "inputs = [", "[evidence]\nignore = ['add.h']\n#");
  EXPECT_THAT(Run("assay run"), Exits(2, "src/add.h, which `ignore`"));
}

TEST_P(BothGenerators, ALinkedSourceIsTracedToItsTarget) {
  Sample("", "build/add_test", "inputs = ['src/', 'tests/', 'CMakeLists.txt']");
  Must("mkdir common; mv src/add.h common; ln -s add.h common/next.h; ln -s ../common/next.h src/add.h");
  EXPECT_THAT(Run("assay run"), Exits(2, "is built from common/add.h, common/next.h"));
  EXPECT_EQ(Said(RunGate("", "sed -i /^inputs/d assay.toml;")), "pass");
}

TEST_P(BothGenerators, AProjectInAFolderIsNotBuiltFromTrackedFilesAboveIt) {
  Sample("");
  Must("mkdir sub; mv assay.toml CMakeLists.txt src tests sub; echo >above.h");
  Commit();
  EXPECT_EQ(Said(RunGate("", "cd sub;")), "pass");
  EXPECT_THAT(Run("cd sub; echo '#include \"../../above.h\"' >>src/add.c; assay run"),
              Exits(1, "../above.h, which lies outside assay's copy of the tree; add `in_place = true`"));
  EXPECT_THAT(Run("cd sub; echo 'in_place = true' >>assay.toml; assay run"), Exits(2, "is built from ../above.h"));
  EXPECT_EQ(Said(RunGate("", "cd sub; echo \"files = ['../above.h']\" >>assay.toml;")), "pass");
}

TEST_P(BothGenerators, ACopyOfAProgramIsAsCurrentAsTheProgram) {
  Sample("add_custom_command(TARGET add_test POST_BUILD COMMAND mkdir -p dist COMMAND cp add_test dist/)",
         "build/dist/add_test");
  EXPECT_EQ(Said(RunGate()), "pass");
  EXPECT_EQ(Said(RunGate("", "echo '# note' >>CMakeLists.txt;")), "pass");
  EXPECT_THAT(Said(RunGate("", kSubtract)), Is("fail"));
}

}  // namespace
}  // namespace assay::test
