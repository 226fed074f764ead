// `assay init` writes gates that measure the project's own tree, and claim no more than they run.
#include "gates/harness/starter.h"
#include "tools/assay/mutation/generated/files_to_mutate.h"

namespace assay::test {
namespace {

class Starter : public WithInit {
 public:
  void Lists(const std::string& body) {
    Write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(my-lib NONE)\n" + body + "\n");
  }
  void Presets(const std::string& members) { Write("CMakePresets.json", "{\"version\": 4, " + members + "}"); }

  // A test that always passes, and one that fails and exists only if `option` is on.
  static std::string FailsWith(const std::string& option) {
    return fmt::format("enable_testing()\nadd_test(smoke true)\nif({})\nadd_test(real false)\nendif()", option);
  }
};

TEST_F(Starter, CudaThatIsOffByDefaultIsAGateOfItsOwn) {
  Write("k.cu", "");
  Write("CMakeLists.txt", "option(X_CUDA_GRAPHS \"graphs\" OFF)\noption(X_CUDA \"use (it)\" ON)\n");
  EXPECT_EQ(Gates(kInit), "ctest:1");
  for (const char* option : {"option(X_CUDA  \"use (it)\"  OFF)", "OPTION (X_CUDA \"use it\")\r"}) {
    Write("CMakeLists.txt", fmt::format("project(p)\n{}\n", option));
    EXPECT_EQ(Gates(kInit), "ctest:0");
    EXPECT_EQ(Gates(kTakeOffers), "ctest:0 ctest_cuda:1");
    EXPECT_THAT(Read("assay.toml"), HasSubstr("-DX_CUDA=ON && cmake --build build-cuda"));
  }
}

TEST_F(Starter, AGpuGateRunsWithTheWholeTreeAsItsInputs) {
  EXPECT_THAT(Run("assay run"), Exits(2, "assay init"));
  EXPECT_THAT(Run("assay init"), Exits(2, "found no CMakeLists.txt"));
  WriteSample(*this);
  EXPECT_THAT(Run("assay init"), Exits(2, "exists"));
  Write("src/kernel.cu", "");
  EXPECT_EQ(Gates(kInit), "ctest:1");
  EXPECT_THAT(Read("assay.toml"), AllOf(HasSubstr("assay inputs --write"), Not(HasSubstr("inputs ="))));
  SetCards(kH100);
  const GateResult result = RunGate();
  EXPECT_GT(result.passed, 0);
  EXPECT_THAT(Said(result), Is("not_measured", "never used its card"));  // The sample's tests are all for the CPU.
}

TEST_F(Starter, OnlyUnignoredProductsOfTheUsersOwnBuildsAreOutputs) {
  Write("CMakeLists.txt", "");
  Write("build/CMakeCache.txt", "");
  EXPECT_THAT(Must(kInit), Not(HasSubstr("outputs")));
  Must("rm .gitignore");
  EXPECT_THAT(Must(kInit), HasSubstr("outputs = [\"/build/\"]"));
  Must("git add -A");
  EXPECT_THAT(Must(kInit), AllOf(HasSubstr("-B build-assay"), Not(HasSubstr("outputs"))));
}

TEST_F(Starter, PythonTestsOfAnExampleAreOnlyOffered) {
  Write("examples/python/test_tensor.py", "");
  EXPECT_EQ(Gates(kInit), "pytest:0");
  Write("CMakeLists.txt", "enable_testing()");
  EXPECT_EQ(Gates(kInit), "ctest:0");
  EXPECT_EQ(Gates(kTakeOffers), "ctest:0 pytest:0");
  Write("tests/test_bindings.py", "");
  EXPECT_EQ(Gates(kInit), "ctest:0 pytest:0");
}

TEST_F(Starter, TestsThatAreOffByDefaultAreTurnedOn) {
  Lists("option(MY_LIB_TEST \"Build (the) tests\" OFF)\n" + FailsWith("MY_LIB_TEST"));
  EXPECT_THAT(InitAndRun(), Is("fail", "real"));

  Write("cmake/Options.cmake", "\xEF\xBB\xBFOPTION (\r\n  ${PROJECT_NAME}_BuildTests # why\r\n  \"Tests\"\r\n)\r\n");
  Lists(R"(include(Options)
set(ENABLE_UNIT_TESTS OFF CACHE BOOL "")
option(BUILD_TESTING "" ON)
option(MY_LIB_FUZZ_TESTS "" OFF)
option(DISABLE_TESTS "" OFF)
option(MY_LIB_DEVELOPER "" OFF)
option(MY_LIB_MINIMAL "" OFF)
# option(OLD_TESTS "" OFF)
#[[
option(OLDER_TESTS "" OFF)
]]
if(MY_LIB_DEVELOPER AND NOT MY_LIB_MINIMAL)
  add_subdirectory(tests)
endif())");
  EXPECT_THAT(Must(kInit), HasSubstr("Ninja -DENABLE_UNIT_TESTS=ON -DMY_LIB_DEVELOPER=ON -Dmy-lib_BuildTests=ON &&"));
}

TEST_F(Starter, AGateWithACardHasTheTestsThatNeedOne) {
  Lists("option(X_ENABLE_DEVICE_TESTING \"\" OFF)\n" + FailsWith("X_ENABLE_DEVICE_TESTING"));
  EXPECT_THAT(Must(kInit), Not(HasSubstr("DEVICE")));
  Write("k.cu", "");
  SetCards(kH100);
  EXPECT_THAT(InitAndRun(), Is("fail", "real"));
}

TEST_F(Starter, DocumentsThatCodeReadsStayInputs) {
  Write("README.md", "words");
  Write("NEWS.md", "");
  Write("docs/CMakeLists.txt", "");
  Lists("enable_testing()\nadd_test(a true)\n# See NEWS.md\n");
  EXPECT_THAT(Must(kInit), HasSubstr(R"(ignore = ["docs/**", "/*.md"])"));
  Lists("enable_testing()\nadd_test(a cat ${CMAKE_SOURCE_DIR}/README.md)\nadd_subdirectory(docs)");
  EXPECT_EQ(InitAndRun(), "pass");
  EXPECT_THAT(Read("assay.toml"), HasSubstr(R"(ignore = ["/*.md", "!/README.md"])"));
}

TEST_F(Starter, CtestLooksWhereTestingIsEnabled) {
  Lists("add_subdirectory(checks)");
  Write("checks/CMakeLists.txt", "enable_testing()\nadd_test(a true)\n");
  EXPECT_EQ(InitAndRun(), "pass");
}

TEST_F(Starter, ThePresetThatThisMachineCanTestIsUsed) {
  Lists(FailsWith("WIDE"));
  Write("cmake/base.json", R"({"version": 4, "configurePresets": [
      {"name": "base", "hidden": true, "binaryDir": "${sourceDir}/out/${presetName}", "cacheVariables": {"WIDE": true}}]})");
  Presets(R"("include": ["cmake/base.json"], "configurePresets": [
      {"name": "win", "inherits": "base", "condition": {"type": "equals", "lhs": "${hostSystemName}", "rhs": "Windows"}},
      {"name": "icx", "inherits": "base", "cacheVariables": {"CMAKE_CXX_COMPILER": "no-such-compiler"}},
      {"name": "asan", "inherits": "base"}, {"name": "it's mine", "inherits": ["base"]}],
    "testPresets": [{"name": "win", "configurePreset": "win"}, {"name": "icx", "configurePreset": "icx"},
      {"name": "asan", "configurePreset": "asan"},
      {"name": "quick", "configurePreset": "it's mine", "filter": {"include": {"name": "smoke"}}},
      {"name": "whole", "configurePreset": "it's mine"}])");
  EXPECT_THAT(InitAndRun(), Is("fail", "real"));
  EXPECT_THAT(Read("assay.toml"),
              AllOf(HasSubstr("ctest --preset whole"), HasSubstr("out/it's mine/compile_commands.json")));
}

TEST_F(Starter, APresetBuildsInsideTheTreeAndDecidesOnTheCard) {
  Write("k.cu", "");
  Lists("option(X_CUDA \"\" ON)\n" + FailsWith("X_CUDA"));
  Presets(
      R"("configurePresets": [{"name": "dev", "binaryDir": "${sourceDir}/../out", "cacheVariables": {"X_CUDA": "OFF"}}])");
  EXPECT_EQ(Gates(kInit), "ctest:0");
  EXPECT_THAT(Read("assay.toml"), HasSubstr("cmake --preset dev -B build && cmake --build build"));
  EXPECT_EQ(Gates(kTakeOffers), "ctest:0 ctest_cuda:1");
}

TEST_F(Starter, BadPresetsAreRefused) {
  Lists("");
  for (const std::string& members :
       Strings{"\"configurePresets\": [", "\"configurePresets\": [{\"name\": 1}]",
               R"("configurePresets": [{"name": "a", "inherits": "a"}])", "\"vendor\": " + std::string(100'000, '[')}) {
    Presets(members);
    EXPECT_THAT(Run("assay init"), Exits(2, "CMakePresets.json"));
  }
  EXPECT_FALSE(Stat(root() / "assay.toml"));
}

TEST_F(Starter, TestProgramsThatCtestDoesNotKnowAreRunThemselves) {
  Write("demo.cc", "int main() {}\n");
  Write("spec.cc", "#include \"doctest.h\"\n");
  Write("tests/a.cc", "#include <catch2/catch.hpp>\n");
  Write("tests/CMakeLists.txt", "file(GLOB all *.cc)\nadd_executable(${PROJECT_NAME}.unit ${all})\n");
  Write("test_package/CMakeLists.txt", "add_executable(test_package a.cc)\n");
  Lists(
      "option(BENCH \"\" OFF)\nadd_executable(demo demo.cc)\nadd_executable(spec spec.cc)\nadd_subdirectory(tests)\n"
      "if(BENCH)\nadd_executable(speed_test demo.cc)\nendif()");
  EXPECT_EQ(Gates(kInit), "spec:0 my-lib.unit:0");
  EXPECT_THAT(Read("assay.toml"), AllOf(HasSubstr("\"build/spec\"\nrunner = \"doctest\""),
                                        HasSubstr("\"build/tests/my-lib.unit\"\nrunner = \"catch2\"")));
}

TEST_F(Starter, TheFirstBuildSystemThatHasTestsIsTheOnlyOne) {
  Write("a.c", "");
  Write("Makefile", "test:\n\t./t\n");
  Write("meson.build", "test('t', t)\n");
  Lists("add_test(t true)");
  EXPECT_EQ(Gates(kInit), "ctest:0");
  Lists("");
  EXPECT_EQ(Gates(kInit), "meson:0");
  Write("meson.build", "# test('t', t)\n");
  EXPECT_EQ(Gates(kInit), "make:0");
  Write("Makefile", "test:\n\tpython -m pytest\n");
  Write("test_a.py", "");
  EXPECT_EQ(Gates(kInit), "pytest:0");
}

TEST_F(Starter, MakePassesOnlyIfATestRanAndNoneFailed) {
  Script("test/good", "true");
  Script("test/bad", "false");
  const auto with = [&](const std::string& makefile) {
    Write("Makefile", makefile);
    return InitAndRun();
  };
  EXPECT_EQ(with("test:\n\t@test/good\n"), "pass");
  EXPECT_EQ(with("X := a:b\ncheck: one\none: ; @echo '3 tests passed'\n"), "pass");
  EXPECT_THAT(with("test:\n\t@echo nothing yet\n"), Is("not_measured"));
  EXPECT_THAT(with("test:\n\tfor t in bad good; do \\\n\t  test/$$t; echo ok; done\n"), Is("fail"));
  EXPECT_THAT(with("test:\n\t-test/bad\n\ttest/good\n"), Is("fail", "ignored"));
}

TEST_F(Starter, PythonThatUsesCudaGetsACard) {
  Write("tests/test_a.py", "import torch  # not torch.cuda\n");
  Write("examples/train.py", "model.cuda()\n");
  Write("third_party/lib/k.cu", "");
  EXPECT_EQ(Gates(kInit), "pytest:0");
  for (const char* code : {"import triton", "  from triton import language", "x = torch.ones(1, device='cuda')",
                           "x.to(\"cuda:0\")", "x.cuda()", "DEVICE = \"cuda\"", "torch.cuda.synchronize()"}) {
    Write("ops/k.py", code);
    EXPECT_EQ(Gates(kInit), "pytest:1") << code;
  }
  Lists("add_test(t true)");
  EXPECT_EQ(Gates(kInit), "ctest:0 pytest:1");
}

TEST_F(Starter, VendoredCodeIsMutatedOnlyWhenItIsNamed) {
  for (const char* path :
       {"a.c", "doctest.h", "external/z/z.c", "src/external/api.c", "src/third_party/x/x.c", "src/vendor.c"}) {
    Write(path, "");
  }
  const auto files = [&](const Strings& sources, const Strings& paths) {
    Config config;
    config.mutants.sources = sources;
    const Workspace workspace(root(), config);
    return FilesToMutate(workspace, workspace.Snap(), paths).files;
  };
  EXPECT_THAT(files({}, {}), ElementsAre("a.c", "src/external/api.c", "src/vendor.c"));
  EXPECT_THAT(files({}, {root() / "src"}), ElementsAre("src/external/api.c", "src/vendor.c"));
  EXPECT_THAT(files({}, {root() / "src/third_party"}), ElementsAre("src/third_party/x/x.c"));
  EXPECT_THAT(files({}, {root() / "doctest.h"}), ElementsAre("doctest.h"));
  EXPECT_THAT(files({"/external/"}, {}), ElementsAre("external/z/z.c"));
}

}  // namespace
}  // namespace assay::test
