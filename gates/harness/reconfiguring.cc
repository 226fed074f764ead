// When CMake configures a kept folder again, the result is that of a new folder, and untouched objects are kept.
#include "gates/harness/support.h"

namespace assay::test {
namespace {

class Reconfiguring : public InProject, public testing::WithParamInterface<const char*> {
 public:
  // The program passes unless BROKEN is defined.
  void Start(const std::string& lines, const std::string& guard = "") {
    Write("CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.20)\nset(CMAKE_C_COMPILER_FORCED ON)\nproject(p C)\n"
          "add_executable(check check.c)\n" +
              lines);
    Write("check.c", "int puts(const char*);\nint main(void) {\n#ifndef BROKEN\n  puts(\"ok\");\n#endif\n}\n");
    Gate(fmt::format("build = \"{}cmake -B build -G '{}' && cmake --build build\"\n{}", guard, GetParam(),
                     Plain("build/check")));
    ASSERT_EQ(Said(RunGate()), "pass");
  }

  std::string TimeOfObject() const { return Must("stat -c %y .assay/scratch/run/build/CMakeFiles/check.dir/*.o"); }
};

constexpr const char* kDiffersInItsSecondRun =
    "if(SEEN)\n  add_custom_target(later)\nendif()\nset(SEEN ON CACHE BOOL \"\")\n";

TEST_P(Reconfiguring, OtherBuildFilesRecompileNothing) {
  Start(kDiffersInItsSecondRun);
  const std::string built = TimeOfObject();
  EXPECT_EQ(Said(RunGate()), "pass");
  EXPECT_EQ(Said(RunGate()), "pass");
  Write("CMakeLists.txt", Read("CMakeLists.txt") + "enable_testing()\n");
  EXPECT_EQ(Said(RunGate()), "pass");
  EXPECT_EQ(TimeOfObject(), built);
}

TEST_P(Reconfiguring, ANewDefaultCountsAfterSeveralRuns) {
  Start(std::string(kDiffersInItsSecondRun) +
        "option(BREAK \"\" OFF)\nif(BREAK)\n  add_compile_definitions(BROKEN)\nendif()\n");
  EXPECT_EQ(Said(RunGate()), "pass");
  Replace("CMakeLists.txt", "OFF", "ON");
  EXPECT_THAT(Said(RunGate()), Not(Is("pass")));
}

TEST_P(Reconfiguring, AScriptThatIsNoLongerWrittenIsNotIncluded) {
  Write("settings.in", "");
  Start("configure_file(settings.in settings.cmake)\ninclude(${CMAKE_BINARY_DIR}/settings.cmake)\n");
  Replace("CMakeLists.txt", "configure_file", "#");
  EXPECT_THAT(Said(RunGate()), Is("fail", "the build failed"));
}

TEST_P(Reconfiguring, AProductThatLostItsRuleIsNoSource) {
  Start(
      "add_custom_command(OUTPUT made.h COMMAND touch made.h)\n"
      "set_source_files_properties(check.c PROPERTIES OBJECT_DEPENDS ${CMAKE_BINARY_DIR}/made.h)\n");
  Replace("CMakeLists.txt", "add_custom_command", "#");
  EXPECT_THAT(Said(RunGate()), Is("fail", "the build failed"));
}

TEST_P(Reconfiguring, AConfigurationThatFailedIsNotBuiltOn) {
  Start("", "test -e build/CMakeCache.txt || ");
  Write("CMakeLists.txt",
        Read("CMakeLists.txt") +
            "add_executable(other EXCLUDE_FROM_ALL check.c)\ntarget_link_libraries(other no::such)\n");
  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT(Said(RunGate()), Is("fail", "the build failed")) << run;
  }
}

TEST_P(Reconfiguring, CMakeDoesNotGetByOnAnOldProduct) {
  Start("add_custom_command(OUTPUT made.h COMMAND touch made.h)\ntarget_sources(check PRIVATE made.h)\n",
        "test -e build/CMakeCache.txt || ");
  Replace("CMakeLists.txt", "add_custom_command", "#");
  EXPECT_THAT(Said(RunGate()), Is("fail", "the build failed"));
}

TEST_P(Reconfiguring, ABuildThatConfiguresOnlyANewFolderStillWorks) {
  Start("", "test -d build || ");
  Write("CMakeLists.txt", Read("CMakeLists.txt") + "enable_testing()\n");
  EXPECT_EQ(Said(RunGate()), "pass");
}

TEST_P(Reconfiguring, ATypoCausesNoBuildFromNothing) {
  Write("shared.h", "");
  Write("a.c", "#include \"shared.h\"\n");
  Write("b.c", "#include \"shared.h\"\n");
  Start("target_sources(check PRIVATE a.c b.c)\n");
  for (const char* path : {"shared.h", "CMakeLists.txt"}) {
    const std::string text = Read(path);
    Write(path, text + "typo(\n");
    const GateResult broken = RunGate();
    EXPECT_THAT(Said(broken), Is("fail", "the build failed")) << path;
    EXPECT_EQ(broken.build, records::Build::kIncremental) << path;
    Write(path, text);
    EXPECT_EQ(Said(RunGate()), "pass") << path;
  }
}

INSTANTIATE_TEST_SUITE_P(Generators, Reconfiguring, testing::Values("Ninja", "Unix Makefiles"));

}  // namespace
}  // namespace assay::test
