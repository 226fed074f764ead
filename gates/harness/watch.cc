// Claim: a GPU gate passes only if it used its card and the tree's kernels, and a strict run makes hidden defects fail.
// The driver is a stand-in that works on the CPU. The library in front of it is the real one.
#include "gates/harness/remote.h"
#include "records/kernel_launches.h"

namespace assay::test {
namespace {

using records::KernelLaunches;
using testing::Pair;

constexpr const char* kTritonKernel = "import triton\n@triton.jit\ndef softmax(x):\n    pass\n";

class Watch : public InProject {
 public:
  Watch() { SetCards(kH100); }

  void GpuGate(const std::string& script, const std::string& keys = "") const {
    Gate("gpus = 1\n" + keys + "\n" + Plain(script));
  }

  std::vector<KernelLaunches> Launches() const { return Run("assay run --json").All<KernelLaunches>(); }

  std::map<std::string, std::int64_t> Counts() const {
    std::map<std::string, std::int64_t> counts;
    for (const KernelLaunches& kernel : Launches()) {
      counts[kernel.kernel] = kernel.launches;
    }
    return counts;
  }

  // A library that does this as it is loaded.
  void MakeTool(const std::string& name, const std::string& body) const {
    Write(outside() / "tool.c", "#include <dlfcn.h>\n__attribute__((constructor)) void start(void) {" + body + "}\n");
    Must("cc -shared -fPIC $OUTSIDE/tool.c -o $OUTSIDE/" + name);
  }
};

TEST_F(Watch, AGateThatNeverUsedItsCardIsNotMeasured) {
  for (const char* script :
       {"echo ok", "sample_cuda allocate", "sample_cuda launch_in_vain=k", "sample_cuda capture=k"}) {
    GpuGate(script);
    EXPECT_THAT(Said(RunGate()), Is("not_measured", "never used its card")) << script;
  }
  for (const char* script : {"sample_cuda copy", "sample_cuda launch=k"}) {
    GpuGate(script);
    EXPECT_EQ(Said(RunGate()), "pass") << script;
  }
}

TEST_F(Watch, AFallBackOnTheCpuIsNotMeasuredAndAFailureStaysOne) {
  GpuGate("sample_cuda launch=k");
  EXPECT_THAT(Said(RunGate("", "NO_DEVICE=1")), Is("not_measured", "never used"));
  GpuGate("exit 1");
  EXPECT_THAT(Said(RunGate()), Is("fail"));
}

TEST_F(Watch, ACommandWithoutAConfigIsWatchedToo) {
  const std::string run = "assay run --gpus 1 --runner plain --pass-line ^ok ";
  EXPECT_THAT(Run(run + "-- echo ok"), Exits(3, "never used its card"));
  EXPECT_THAT(Run(run + "--unwatched -- echo ok"), Exits(0, "the card was not watched"));
  EXPECT_THAT(Run(run + "--strict -- sample_cuda store_past_end"), Exits(1, "a write past the end"));
  EXPECT_THAT(Run(run + "--strict --unwatched -- echo ok"), Exits(2, "goes without --unwatched"));
}

TEST_F(Watch, AnUnwatchedGatePassesAndSaysSo) {
  GpuGate("test -z $ASSAY_CARD_FOLDER; echo ok", "watch = false");
  const GateResult result = RunGate("--strict");
  EXPECT_EQ(Said(result), "pass");
  EXPECT_THAT(result.unwatched, HasSubstr("watch = false"));
  EXPECT_EQ(result.launches, -1);
  EXPECT_FALSE(result.strict);
}

TEST_F(Watch, AGateThatLaunchedOnlyALibrarysKernelsIsNotMeasured) {
  Write("ops.py", kTritonKernel);
  GpuGate("sample_cuda copy launch=_ZN2at6native7softmaxEPf");
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "none of the tree's own kernels, such as softmax in ops.py"));
  GpuGate("sample_cuda copy", "own_kernels = false");
  EXPECT_EQ(Said(RunGate()), "pass");
  GpuGate("echo ok", "own_kernels = false");
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "never used its card"));
}

TEST_F(Watch, KernelsAreTheTreesByTheirSourceOrByTheirProgram) {
  Write("ops.py", kTritonKernel);
  Write("scale.cu", "namespace ops { template <class T> __global__ void scale(T* x) {} }\n");
  GpuGate(
      "sample_cuda launch=softmax launch=_ZN3ops5scaleIfEEvPT_ launch=_ZN3ops5scaleIdEEvPT_ launch=gemm; build/own "
      "launch=by_macro",
      "build = 'mkdir -p build; cp $(command -v sample_cuda) build/own'");
  const Ran ran = Run("assay run --json");
  std::map<std::string, bool> own;
  for (const KernelLaunches& kernel : ran.All<KernelLaunches>()) {
    own[kernel.kernel] = kernel.own;
    EXPECT_EQ(kernel.launches, kernel.kernel == "ops::scale" ? 2 : 1);
  }
  EXPECT_THAT(
      own, ElementsAre(Pair("by_macro", true), Pair("gemm", false), Pair("ops::scale", true), Pair("softmax", true)));
  EXPECT_EQ(ran.Only<GateResult>().own_kernels, 3);
  EXPECT_EQ(ran.Only<GateResult>().launches, 5);
}

TEST_F(Watch, ACompiledLibrarysKernelIsNotTheTreesOfTheSameName) {
  Write("scale.cu", "extern \"C\" __global__ void scale(float* x) {}\n");
  GpuGate("sample_cuda launch_own_scale");
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "sample_cuda; give the gate a `build`"));
  GpuGate("$OUTSIDE/installed launch_own_scale", "build = 'cp $(command -v sample_cuda) $OUTSIDE/installed'");
  EXPECT_EQ(Said(RunGate()), "pass");
  GpuGate("sample_cuda launch_own_scale", "build = 'mkdir -p build; cp $(command -v sample_cuda) build'");
  EXPECT_EQ(Said(RunGate()), "pass");
}

TEST_F(Watch, APythonLibrarysKernelIsNotTheTreesOfTheSameName) {
  Write("ops.py", kTritonKernel);
  GpuGate("cat ops.py $OUTSIDE/theirs.py; sample_cuda launch=softmax");
  Write(outside() / "theirs.py", kTritonKernel);
  EXPECT_EQ(Said(RunGate()), "pass");
  Write(outside() / "theirs.py", ReplaceAll(kTritonKernel, "pass", "return x"));  // A helper.
  EXPECT_EQ(Said(RunGate()), "pass");
  Write(outside() / "theirs.py", ReplaceAll(kTritonKernel, "pass", "x += 1"));
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "theirs.py"));

  GpuGate("cat ops.py $OUTSIDE/theirs.py; sample_cuda launch=softmax", "own_kernels = false");
  EXPECT_THAT(Must("assay run >&2; assay kernels --launched --json"),
              AllOf(HasSubstr(R"("status":"unknown")"), HasSubstr("theirs.py")));
}

TEST_F(Watch, TheToolkitsKernelsInTheTreesProgramAreNotTheTrees) {
  Write("scale.cu", "__global__ void scale(float* x) {}\n");
  GpuGate("build/own launch=_ZN3cub6detail13static_kernelEv",
          "build = 'mkdir -p build; cp $(command -v sample_cuda) build/own'");
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "none of the tree's own kernels"));
}

TEST_F(Watch, AnInstalledKernelsNamespaceMayBeAMacro) {
  Write("attend.cu", "namespace FLASH_NAMESPACE { __global__ void attend() {} }\n");
  GpuGate("sample_cuda launch=_ZN5flash6attendEv");
  EXPECT_EQ(Said(RunGate()), "pass");
}

TEST_F(Watch, AGraphsKernelsCountWhenItIsLaunched) {
  GpuGate("sample_cuda capture=idle replay_thrice=busy", "strict = true");
  EXPECT_THAT(Counts(), ElementsAre(Pair("busy", 3)));
}

TEST_F(Watch, AChildGraphThatWasReplacedDoesNotCount) {
  for (const std::string call : {"of_a_child", "of_any_node"}) {
    GpuGate("sample_cuda replace_child=" + call);
    EXPECT_THAT(Counts(), ElementsAre(Pair("kept", 1), Pair("new", 1), Pair("outer", 1))) << call;
  }
}

TEST_F(Watch, LaunchesOfEveryProcessCountHoweverItEnds) {
  GpuGate("sample_cuda launch=a launch=a leave; sample_cuda launch=a launch=b fail || echo ok");
  EXPECT_THAT(Counts(), ElementsAre(Pair("a", 3), Pair("b", 1)));
}

TEST_F(Watch, EachKernelNamesTheTestsThatLaunchedIt) {
  Write("ops.py", kTritonKernel);
  GpuGate("sample_cuda test=one launch=softmax test=two launch=other test=three launch=softmax");
  EXPECT_THAT(Launches().at(1).tests, ElementsAre("one", "three"));
}

TEST_F(Watch, PytestTellsItsTests) {
  REQUIRE_PROGRAM("pytest");
  Write("ops.py", kTritonKernel);
  Write("test_ops.py",
        "import os\ndef test_idle(): pass\ndef test_busy(): assert os.system('sample_cuda launch=softmax') == 0\n");
  Gate("gpus = 1\nrunner = 'pytest'\ncommand = 'pytest -p no:cacheprovider'");
  EXPECT_THAT(Launches().at(0).tests, ElementsAre("test_ops.test_busy"));
}

TEST_F(Watch, AGateCannotHandInLaunches) {
  Write("forged", records::Write(KernelLaunches{.kernel = "k", .launches = 1, .own = true}) + "\n");
  GpuGate("cat forged >>$ASSAY_RECORDS; echo ok");
  EXPECT_THAT(Launches(), IsEmpty());
}

TEST_F(Watch, AnAssayInsideAGateTellsTheOuterOne) {
  GpuGate("assay run --gpus 1 --runner plain --pass-line ^ok -- sample_cuda launch=inner >&2; echo ok");
  EXPECT_THAT(Counts(), ElementsAre(Pair("inner", 1)));
}

TEST_F(Watch, AMutantThatKeepsAGateFromItsCardSurvives) {
  Write("steps", "launch=k\n");
  Write("mutants/idle.patch", "Defect: idle\nGate: g\n\n--- a/steps\n+++ b/steps\n@@ -1 +1 @@\n-launch=k\n+allocate\n");
  GpuGate("sample_cuda $(cat steps)");
  EXPECT_EQ(Run("assay mutate --json").Only<MutantResult>().outcome, records::Outcome::kSurvived);
  GpuGate("cat steps; echo ok");
  EXPECT_EQ(Run("assay mutate --json").Only<MutantResult>().outcome, records::Outcome::kNotMeasured);
}

// Strict runs

struct Defect {
  const char* step;
  const char* cause;
};

class HiddenDefect : public Watch, public testing::WithParamInterface<Defect> {};

TEST_P(HiddenDefect, FailsOnlyAStrictRunWhichNamesItsCause) {
  GpuGate(std::string("sample_cuda copy ") + GetParam().step);
  EXPECT_EQ(Said(RunGate()), "pass");
  Strings failures;
  for (const std::string seed : {"1", "2", "3"}) {
    EXPECT_EQ(Said(RunGate("--strict-seed " + seed, "MENDED=1")), "pass");
    if (const GateResult result = RunGate("--strict-seed " + seed); result.verdict != Verdict::kPass) {
      EXPECT_THAT(Said(result), AllOf(Is("fail", GetParam().cause), HasSubstr("--strict-seed " + seed)));
      failures.push_back(seed);
    }
  }
  EXPECT_THAT(failures, Not(IsEmpty()));
}

const Defect kDefects[] = {
    {"sum_not_cleared",
     "memory that nothing wrote: an allocation of 400 bytes of device memory, near the kernel add_one"},
    {"sum_not_cleared=pool", "memory that nothing wrote: an allocation of 400 bytes of device memory"},
    {"sum_not_cleared=pinned", "memory that nothing wrote: an allocation of 400 bytes of pinned memory"},
    {"store_past_end", "a write past the end of an allocation of 400 bytes of device memory, near the kernel set_one"},
    {"store_past_end=pool", "a write past the end"},
    {"store_past_end=pinned", "a write past the end of an allocation of 400 bytes of pinned memory"},
    {"store_past_end=kept", "a write past the end"},
    {"store_before_start", "a write before an allocation"},
    {"load_past_end",
     "reads out of bounds: an allocation of 400 bytes of device memory, near the kernel last_times_zero"},
    {"tile_not_cleared",
     "shared memory that nothing wrote: a launch with 400 bytes of shared memory, near the kernel partial_tile"},
    {"no_wait", "a wait is missing: a launch on stream 2 in order of first use, near the kernel produce"},
};

INSTANTIATE_TEST_SUITE_P(Strict, HiddenDefect, testing::ValuesIn(kDefects),
                         [](const auto& defect) { return ReplaceAll(defect.param.step, "=", "_"); });

TEST_F(Watch, TheKeyMakesAGateStrictAndAnOrdinaryPassIsNotReusedForAStrictRun) {
  GpuGate("sample_cuda sum_not_cleared");
  EXPECT_FALSE(RunGate().strict);
  EXPECT_TRUE(RunGate("--changed").reused);
  EXPECT_THAT(Said(RunGate("--changed --strict")), Is("fail", "filled with NaN"));
  GpuGate("sample_cuda sum_not_cleared", "strict = true");
  const GateResult result = RunGate();
  EXPECT_TRUE(result.strict);
  EXPECT_THAT(Said(result), Is("fail", fmt::format("--strict-seed {} ", result.strict_seed)));
}

TEST_F(Watch, AStrictFailureStandsUntilItsSeedPasses) {
  GpuGate("sample_cuda store_past_end");
  Commit();
  const auto after = [&](const std::string& runs) {
    Must(runs + "; assay evidence --out $OUTSIDE/body");
    return Said(Verify());
  };
  EXPECT_THAT(after("! assay run --strict-seed 3; assay run"), Is("failed", "only a pass with --strict-seed 3"));
  EXPECT_THAT(Run("assay verify $OUTSIDE/body"), Exits(1, "next: assay run g --strict-seed 3 "));
  EXPECT_THAT(after("MENDED=1 assay run --strict-seed 3; assay run"), Is("fresh"));
}

TEST_F(Watch, AStrictGateNeedsACardAndIsNotTimed) {
  Gate("strict = true\n" + Plain("echo ok"));
  EXPECT_THAT(Run("assay run"), Exits(2, "asks for no card"));
  GpuGate("sample_cuda copy", "strict = true");
  Commit();
  EXPECT_THAT(Run("assay bisect g --good HEAD --slower"), Exits(2, "`strict = false`"));
}

TEST_F(Watch, APassUnderAnotherSeedIsNotReused) {
  GpuGate("sample_cuda launch=k");
  RunGate("--strict-seed 1");
  EXPECT_TRUE(RunGate("--changed --strict-seed 1").reused);
  EXPECT_EQ(RunGate("--changed --strict-seed 2").strict_seed, 2);
}

TEST_F(Watch, TheAdviceAfterAStrictFailureIsAStrictRun) {
  GpuGate("sample_cuda store_past_end");
  EXPECT_THAT(Run("assay run --strict"), Exits(1, "next: assay run g --strict\n"));
  EXPECT_THAT(Run("assay run --strict-seed 4"), Exits(1, "next: assay run g --strict-seed 4\n"));
}

TEST_F(Watch, CallsThatTakeAWholeAllocationGetItWithItsGuards) {
  GpuGate("sample_cuda launch=k attach share");
  EXPECT_EQ(Said(RunGate()), "pass");
  EXPECT_EQ(Said(RunGate("--strict")), "pass");
}

TEST_F(Watch, AnOrdinaryRunInsideAStrictGateIsNotCalledStrict) {
  GpuGate("assay run --gpus 1 --runner plain --pass-line ^ok -- sample_cuda sum_not_cleared >&2; echo ok");
  EXPECT_EQ(RunGate().not_strict, "");
  EXPECT_THAT(RunGate("--strict").not_strict, HasSubstr("an ordinary run"));
}

TEST_F(Watch, AnOrdinaryRunInsideAStrictGateHasPyTorchsOwnAllocator) {
  Script("inner", "echo ${PYTORCH_CUDA_ALLOC_CONF-unset} >$OUTSIDE/options; sample_cuda launch=k; echo ok");
  GpuGate("assay run --gpus 1 --runner plain --pass-line ^ok -- ./inner >&2; echo ok");
  RunGate("--strict");
  EXPECT_EQ(ReadFile(outside() / "options"), "unset\n");
  RunGate("--strict", "PYTORCH_CUDA_ALLOC_CONF=max_split_size_mb:64");
  EXPECT_EQ(ReadFile(outside() / "options"), "max_split_size_mb:64\n");
}

TEST_F(Watch, AFailureStandsWhenItCannotBeRunAgain) {
  GpuGate("mkdir $OUTSIDE/once || echo damaged >$ASSAY_CARD_FOLDER/journal-x; sample_cuda sum_not_cleared");
  EXPECT_THAT(Said(RunGate("--strict")), Is("fail", "could not be run again"));
}

TEST_F(Watch, TheShellCannotKeepPyTorchsOwnAllocator) {
  GpuGate("echo $PYTORCH_CUDA_ALLOC_CONF >$OUTSIDE/options; sample_cuda launch=k");
  RunGate("--strict", "PYTORCH_CUDA_ALLOC_CONF=max_split_size_mb:64,backend:native");
  EXPECT_EQ(ReadFile(outside() / "options"), "backend:cudaMallocAsync,max_split_size_mb:64\n");
}

TEST_F(Watch, ATestThatNeedsPyTorchsOwnAllocatorHidesNoOthersFailure) {
  REQUIRE_PROGRAM("pytest");
  Write("test_ops.py", R"(import os
def test_snapshot(): assert "Async" not in os.environ.get("PYTORCH_CUDA_ALLOC_CONF", "")
def test_sum(): assert os.system("sample_cuda sum_not_cleared") == 0
)");
  Gate("gpus = 1\nrunner = 'pytest'\ncommand = 'pytest -p no:cacheprovider'");
  EXPECT_THAT(Said(RunGate("--strict")), Is("fail", "the others"));
}

TEST_F(Watch, ARunThatCannotBeMadeStrictIsNotMeasured) {
  GpuGate("OLD_DRIVER=1 sample_cuda sum_not_cleared");
  EXPECT_EQ(Said(RunGate()), "pass");
  EXPECT_THAT(Said(RunGate("--strict")), Is("not_measured", "older than CUDA 12"));
}

TEST_F(Watch, StrictnessIsNotBlamedForAnOrdinaryFailure) {
  GpuGate("sample_cuda launch=k fail");
  EXPECT_THAT(Said(RunGate("--strict")), Is("fail", "it fails in an ordinary run too"));
  GpuGate("sample_cuda launch=k; mkdir $OUTSIDE/once 2>/dev/null && exit 1; true");
  EXPECT_THAT(Said(RunGate("--strict")), Is("fail", "passed when they ran again"));
}

TEST_F(Watch, AProgramThatNeedsPyTorchsOwnAllocatorDoesNotFail) {
  Script("needs_native", "sample_cuda launch=k; [[ $PYTORCH_CUDA_ALLOC_CONF != *Async* ]]");
  GpuGate("./needs_native");
  EXPECT_THAT(Said(RunGate("--strict")), Is("not_measured", "backend:native"));
  GpuGate("./needs_native", "env.PYTORCH_CUDA_ALLOC_CONF = 'backend:native'");
  EXPECT_EQ(Said(RunGate("--strict")), "pass");
}

TEST_F(Watch, StrictnessKillsAMutantThatAnOrdinaryRunMisses) {
  Write("settings", "MENDED=1\n");
  Write("mutants/dirty.patch",
        "Defect: dirty\nGate: g\n\n--- a/settings\n+++ b/settings\n@@ -1 +1 @@\n-MENDED=1\n+OTHER=1\n");
  GpuGate("env $(cat settings) sample_cuda store_past_end");
  EXPECT_EQ(Run("assay mutate --json").Only<MutantResult>().outcome, records::Outcome::kSurvived);
  EXPECT_EQ(Run("assay mutate --json --strict").Only<MutantResult>().outcome, records::Outcome::kKilled);

  Write("assay.toml", Read("assay.toml") + "[evidence]\nrequire_mutants = true\n");
  Commit();
  Must("assay mutate --strict; assay run; assay evidence --out $OUTSIDE/body");
  EXPECT_THAT(Said(Verify()), Is("missing", "no result for the mutants dirty"));
  Must("assay run --strict; assay evidence --out $OUTSIDE/body");
  EXPECT_THAT(Said(Verify()), Is("fresh"));
}

TEST_F(Watch, StrictnessStepsAsideForOtherToolsAndSaysSo) {
  MakeTool("libsanitizer-collection.so", "");
  MakeTool("libcupti.so.13",
           R"(((int (*)(void*, void*))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetExportTable"))(0, 0);)");
  for (const auto& [library, why] :
       {std::pair("libsanitizer-collection.so", "compute-sanitizer"), {"libcupti.so.13", "CUPTI"}}) {
    GpuGate(fmt::format("LD_PRELOAD=$OUTSIDE/{} sample_cuda sum_not_cleared", library));
    const GateResult result = RunGate("--strict");
    EXPECT_EQ(Said(result), "pass");
    EXPECT_EQ(result.launches, 1);
    EXPECT_THAT(result.not_strict, HasSubstr(why));
  }
}

TEST_F(Watch, AProgramThatGoesPastTheLibraryIsNamed) {
  Must(
      "mkdir $OUTSIDE/other; cp $OUTSIDE/driver/libcuda.so.1 $OUTSIDE/other; cp $(command -v sample_cuda) "
      "$OUTSIDE/direct");
  const std::string direct = "LD_LIBRARY_PATH=$OUTSIDE/other $OUTSIDE/direct sum_not_cleared";
  GpuGate(direct);
  EXPECT_THAT(Said(RunGate()), Is("not_measured", "direct loaded the driver without assay's library"));
  GpuGate("sample_cuda copy; " + direct);
  EXPECT_EQ(RunGate("--strict").not_strict, "direct loaded the driver without assay's library");
}

TEST_F(WithHosts, AnotherHostWatchesItsCardWithNothingInstalled) {
  SetCards("");
  Write("ops.py", kTritonKernel);
  Must("cp $(command -v sample_cuda) $OUTSIDE");
  Gate("gpus = 1\n" + Plain("$OUTSIDE/sample_cuda launch=softmax store_past_end"));
  const GateResult ordinary = RunGate("--on a");
  EXPECT_EQ(Said(ordinary), "pass");
  EXPECT_EQ(ordinary.own_kernels, 1);
  EXPECT_THAT(Said(RunGate("--on a --strict-seed 7")), AllOf(Is("fail", "past the end"), HasSubstr("--strict-seed 7")));
}

}  // namespace
}  // namespace assay::test
