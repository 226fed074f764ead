#include "tools/assay/coverage/changes.h"

#include <gmock/gmock.h>

#include "tools/assay/kernels/symbols.h"

namespace assay {
namespace {

constexpr const char* kFloat = "_Z5ScaleIfEvPT_";
constexpr const char* kInt = "_Z5ScaleIiEvPT_";

LaunchesOfRun RunOn(const std::string& compute, const std::string& symbol, std::optional<NameSet> read = {}) {
  return {
      "g", compute, {{.kernel = KernelName(symbol), .launches = 1, .own = true, .symbols = {symbol}}}, std::move(read)};
}

std::string StatusOf(const AlteredKernel& kernel, const GateLaunches& launches) {
  const Coverage coverage = CoverageOfChanges({{}, {kernel}}, launches);
  return fmt::format("{} {}", Name(coverage.summary.verdict), Name(coverage.kernels.at(0).status));
}

AlteredKernel Scale(const Strings& altered, const Strings& unaltered = {}) {
  AlteredKernel kernel{.kernel = "Scale"};
  for (const std::string& arch : altered) {
    kernel.altered.push_back(fmt::format("{} {}", kFloat, arch));
  }
  for (const std::string& arch : unaltered) {
    kernel.unaltered.push_back(fmt::format("{} {}", kFloat, arch));
  }
  return kernel;
}

TEST(ChangedKernels, OnlyAnInstanceThatChangedCounts) {
  EXPECT_EQ(StatusOf(Scale({"sm_90"}), {{RunOn("9.0", kFloat)}}), "pass launched");
  EXPECT_EQ(StatusOf(Scale({"sm_90"}), {{RunOn("9.0", kInt)}}), "not_measured not_launched");
  EXPECT_EQ(StatusOf(Scale({"sm_90"}), {{RunOn("9.0", kInt)}, {"h is stale"}}), "not_measured unknown");
  EXPECT_EQ(StatusOf(Scale({"sm_90"}), {{}, {"g has no result"}}), "not_measured unknown");
}

TEST(ChangedKernels, OnlyTheCodeThatTheCardRunsCounts) {
  const GateLaunches on_hopper{{RunOn("9.0", kFloat)}};
  EXPECT_EQ(StatusOf(Scale({"sm_80"}, {"sm_90a"}), on_hopper), "pass other_architecture");
  EXPECT_EQ(StatusOf(Scale({"sm_100"}), on_hopper), "pass other_architecture");
  EXPECT_EQ(StatusOf(Scale({"sm_80"}, {"sm_100"}), on_hopper), "pass launched");
  EXPECT_EQ(StatusOf(Scale({"sm_80"}, {"sm_90"}), {{RunOn("9.0", kFloat), RunOn("8.6", "other")}}),
            "not_measured not_launched");
}

TEST(ChangedKernels, AGateWithNoResultMayHaveTheCardThatRunsIt) {
  EXPECT_EQ(StatusOf(Scale({"sm_100"}), {{RunOn("9.0", kFloat)}, {"h has no result"}}), "not_measured unknown");
}

TEST(ChangedKernels, ANamesakesLaunchDoesNotCount) {
  const AlteredKernel kernel{.kernel = "k", .file = "a.py", .triton = true, .namesakes = {"b.py"}};
  EXPECT_EQ(StatusOf(kernel, {{RunOn("9.0", "k", NameSet{"a.py"})}}), "pass launched");
  EXPECT_EQ(StatusOf(kernel, {{RunOn("9.0", "k", NameSet{"b.py"})}}), "not_measured not_launched");
  EXPECT_EQ(StatusOf(kernel, {{RunOn("9.0", "k", NameSet{"a.py", "b.py"})}}), "not_measured unknown");
  EXPECT_EQ(StatusOf(kernel, {{RunOn("9.0", "k")}}), "not_measured unknown");
}

TEST(ChangedKernels, ANamespaceMayBeAMacro) {
  EXPECT_EQ(StatusOf({.kernel = "FLASH_NS::k"}, {{RunOn("9.0", "_ZN5flash1kEv")}}), "pass launched");
  EXPECT_EQ(StatusOf({.kernel = "other::k"}, {{RunOn("9.0", "_ZN5flash1kEv")}}), "not_measured not_launched");
}

}  // namespace
}  // namespace assay
