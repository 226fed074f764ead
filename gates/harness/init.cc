// `assay init` writes gates that measure the project's own tree, and claim no more than they run.
#include "gates/harness/support.h"

namespace assay::test {
namespace {

class Starter : public InProject {
 public:
  // Each gate as NAME:GPUS.
  std::string Gates(const std::string& before) {
    Strings gates;
    Must(before);
    for (const auto& gate : Run("assay list --json").All<records::GateInfo>())
      gates.push_back(fmt::format("{}:{}", gate.gate, gate.gpus));
    return Join(gates, " ");
  }

  static constexpr const char* kInit = "rm -f assay.toml; assay init";
  static constexpr const char* kTakeOffers = R"(sed -i '/^# \[gate/,/^$/s/^# //' assay.toml)";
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
  EXPECT_EQ(Said(RunGate()), "pass");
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
  Write("CMakeLists.txt", "");
  EXPECT_EQ(Gates(kInit), "ctest:0");
  EXPECT_EQ(Gates(kTakeOffers), "ctest:0 pytest:0");
  Write("tests/test_bindings.py", "");
  EXPECT_EQ(Gates(kInit), "ctest:0 pytest:0");
}

}  // namespace
}  // namespace assay::test
