// A kernel that no gate launched is named, and one that the change altered keeps `verify` from passing. The gates here
// launch kernels by name on the stand-in driver.
#include "records/kernel_coverage.h"

#include "gates/harness/support.h"
#include "records/kernel_launches.h"

namespace assay::test {
namespace {

using records::KernelUse;

constexpr const char* kTriton = R"py(import triton
@triton.jit
def clamp(x):
    return min(x, 1)
@triton.jit
def small(p):
    store(p, 2)
@triton.jit
def large(p):
    store(p, clamp(3))
)py";

constexpr const char* kCuda = R"cu(#include "k.h"
template <class T> __global__ void Scale(T* p) { *p = Twice(*p); }
template __global__ void Scale(int*);
template __global__ void Scale(float*);
__global__ void Fill(int* p) { *p = FILL; }
)cu";

constexpr const char* kHeader = R"cu(__device__ inline int Twice(int x) { return x * 2; }
__device__ __noinline__ float Twice(float x) { return x * 2.5f; }
)cu";

class KernelCoverage : public InProject {
 public:
  void SetUp() override {
    SetCards(kH100);
    Write("src/k.py", kTriton);
    Write("README.md", "Docs.\n");
    Start("sample_cuda test=test_small launch=small");
  }

  // Commits the base, and begins a branch.
  void Start(const std::string& script, const std::string& keys = "") const {
    Gate("gpus = 1\ninputs = ['/src/**']\n" + keys + "\n" + Plain(script));
    Commit();
    Must("git branch -f base");
  }

  void Change(const std::string& path, std::string_view from, std::string_view to) const {
    Replace(path, from, to);
    Commit();
  }

  // "status name" for each kernel.
  std::string Listed(const std::string& flags) const {
    const Ran ran = Run("assay kernels --json " + flags);
    Strings found;
    for (const KernelUse& kernel : ran.All<KernelUse>()) {
      found.push_back(fmt::format("{} {}", Name(kernel.status), kernel.kernel));
    }
    return fmt::format("{} {}{}", ran.code, Join(found), ran.code == 2 ? ran.err : "");
  }

  std::string Body() const { return ReadFile(outside() / "body"); }
  Ran Check(const std::string& flags = "--base base") const { return Run("assay verify $OUTSIDE/body " + flags); }
  void CompareAndMakeEvidence() const {
    Run("assay kernels --since base");
    MakeEvidence();
  }
};

TEST_F(KernelCoverage, ListsWhatNoCurrentResultLaunched) {
  EXPECT_THAT(Run("assay kernels --launched"), Exits(3, "2 unknown; g has no result"));
  Must("assay run");
  EXPECT_THAT(Run("assay kernels --launched"),
              AllOf(Exits(0, "not_launched  large  src/k.py:9"), Not(Exits(0, "small")), Not(Exits(0, "clamp"))));
  EXPECT_THAT(Run("assay kernels --launched --all"), Exits(0, "by g in test_small"));
  Replace("src/k.py", "2", "4");
  EXPECT_EQ(Listed("--launched"), "3 unknown small, unknown large");
  EXPECT_THAT(Run("assay kernels --launched"), Exits(3, "g is stale"));
  Start("sample_cuda launch=small", "watch = false");
  EXPECT_THAT(Run("assay run; assay kernels --launched"), Exits(3, "2 unknown; g was not watched"));
  EXPECT_THAT(Run("assay evidence"), Exits(0, "`g` not watched on the card: "));
}

TEST_F(KernelCoverage, TheBlockCountsKernelsAndListsNoLaunches) {
  const Ran ran = Run("assay run --strict --json");
  EXPECT_EQ(ran.Only<records::KernelLaunches>().kernel, "small");
  EXPECT_THAT(Must("assay evidence"),
              AllOf(HasSubstr("| Tests | Own kernels |"), HasSubstr("passed | 1 | `NVIDIA H100`"),
                    HasSubstr("- `g` ran strictly\n"), Not(HasSubstr("kernel_launches"))));
}

TEST_F(KernelCoverage, LaunchesComeBackFromShards) {
  Write("assay.toml", Read("assay.toml") + "[lane.gpu]\ngates = ['g']\n");
  Commit();
  Must("assay nightly gpu --out $OUTSIDE/shard.jsonl; rm -r .assay");
  EXPECT_EQ(Run("assay merge --json $OUTSIDE/shard.jsonl").Only<records::KernelLaunches>().kernel, "small");
  EXPECT_EQ(Listed("--launched"), "0 not_launched large, launched small");
}

TEST_F(KernelCoverage, AChangedKernelThatNothingLaunchedDoesNotVerify) {
  Change("src/k.py", "min(x, 1)", "min(x, 5)");
  CompareAndMakeEvidence();
  EXPECT_EQ(Listed("--since base"), "3 not_launched large");
  EXPECT_THAT(Body(), HasSubstr("1 pass\n\n**No passing gate launched 1 changed kernel**"));
  EXPECT_THAT(Check(), Exits(3, "no passing gate launched 1 changed kernel: large"));
  EXPECT_THAT(Check(""), Exits(3, "changed kernel: large"));
  EXPECT_THAT(Check("--in-toto $OUTSIDE/toto; cat $OUTSIDE/toto"), Exits(0, "FAILED"));

  Change("assay.toml", "launch=small", "launch=small test=test_large launch=large");
  CompareAndMakeEvidence();
  EXPECT_THAT(Body(), HasSubstr("| `large` | `changed` | launched | `src/k.py:9` | `g` | `test_large` |"));
  EXPECT_THAT(Check(), Exits(0, "1 changed kernel: 1 launched"));
}

TEST_F(KernelCoverage, LeavingTheComparisonOutDoesNotVerify) {
  Change("src/k.py", "import triton", "import triton  # A comment.");
  MakeEvidence();
  EXPECT_THAT(Check(), Exits(0, "1 fresh\n"));
  Change("src/k.py", "clamp(3)", "clamp(4)");
  MakeEvidence();
  EXPECT_THAT(Check(), AllOf(Exits(3, "touches src/k.py"), Exits(3, "next: assay kernels --since ")));
}

TEST_F(KernelCoverage, AComparisonIsOfOneChangeAndOutlivesADocsEdit) {
  Change("src/k.py", "clamp(3)", "clamp(4)");
  Must("git branch later");
  Change("src/k.py", "p, 2", "p, 7");
  Must("assay run; assay kernels --since later");
  Change("README.md", "Docs", "More docs");
  Must("assay evidence --out $OUTSIDE/body");
  EXPECT_THAT(Check("--base later"), Exits(0, "1 launched"));
  EXPECT_THAT(Check(), Exits(3, "of another change"));

  Write("extra.py", ReplaceAll(kTriton, "small", "outside_inputs"));
  Commit();
  EXPECT_THAT(Check("--base later"), Exits(3, "of another change"));
}

TEST_F(KernelCoverage, AFailedGatesLaunchVouchesForNothing) {
  Start("sample_cuda launch=small fail");
  Change("src/k.py", "p, 2", "p, 7");
  Run("assay run");
  EXPECT_EQ(Listed("--since base"), "3 unknown small");
  EXPECT_EQ(Listed("--launched"), "3 unknown large, launched small");
}

TEST_F(KernelCoverage, AnExcuseNeedsAReasonAndAReview) {
  Change("src/k.py", "@triton.jit\ndef large(p)", "# assay-unlaunched:\n@triton.jit\ndef large(p, n)");
  CompareAndMakeEvidence();
  EXPECT_EQ(Check().code, 3);
  Change("src/k.py", "unlaunched:", "unlaunched: needs 80 GB");
  CompareAndMakeEvidence();
  EXPECT_THAT(Body(), AllOf(HasSubstr("Changed kernels: 1 excused"), HasSubstr("`needs 80 GB`")));
  EXPECT_THAT(Check(), Exits(0, "1 excused"));
  EXPECT_THAT(Run("assay audit --base base"), Exits(3, "kernel_excused"));
  Must("git branch -f base");
  Change("src/k.py", "clamp(3)", "clamp(4)");
  EXPECT_EQ(Run("assay audit --base base").code, 0);
}

TEST_F(KernelCoverage, AnotherMachinesBlockMayShowTheLaunch) {
  Write("assay.toml", Read("assay.toml") + "[gate.h]\ngpus = 1\n" + Plain("sample_cuda launch=large"));
  Change("src/k.py", "store(p", "put(p");
  Must("assay run g; ! assay kernels --since base; assay evidence g --out $OUTSIDE/body; rm -r .assay");
  Must("assay run h; ! assay kernels --since base; assay evidence h --out $OUTSIDE/other");
  EXPECT_THAT(Check("$OUTSIDE/other --base base"), Exits(0, "some block shows a launch of each"));
}

TEST_F(KernelCoverage, AnUnsignedBlockShowsNoLaunch) {
  REQUIRE_PROGRAM("ssh-keygen");
  Must("ssh-keygen -qt ed25519 -N '' -f $OUTSIDE/key; echo \"me $(cut -d' ' -f1,2 $OUTSIDE/key.pub)\" >signers");
  Write("assay.toml", Read("assay.toml") + "[evidence]\nsigners = 'signers'\nrequire_signature = true\n");
  Commit();
  Must("git branch -f base");
  Change("src/k.py", "p, 2", "p, 7");
  Must("assay run; assay evidence --sign $OUTSIDE/key --out $OUTSIDE/body");
  Must("assay kernels --since base; assay evidence --out $OUTSIDE/other");
  EXPECT_THAT(Check("$OUTSIDE/other --base base"), Exits(3, "in the signed blocks"));
  Must("assay evidence --sign $OUTSIDE/key --out $OUTSIDE/body");
  EXPECT_THAT(Check(), Exits(0, "1 launched"));
}

TEST_F(KernelCoverage, AKernelThatNoGateBuildsIsComparedByItsSource) {
  Write("src/k.cu", kCuda);
  Write("src/k.h", kHeader);
  Start("sample_cuda launch=_Z4FillPi");
  Change("src/k.h", "x * 2;", "x * 3;");
  MakeEvidence();
  EXPECT_THAT(Check(), Exits(3, "touches src/k.h"));
  EXPECT_EQ(Listed("--since base"), "3 not_launched Scale");
  EXPECT_THAT(Run("assay kernels --since base --on host"), Exits(2, "add --by-source"));
}

class BuiltKernels : public KernelCoverage {
 public:
  void SetUp() override {
    for (const char* program : {"nvcc", "cuobjdump"}) REQUIRE_PROGRAM(program);
    SetCards(kH100);
    Write("src/k.cu", kCuda);
    Write("src/k.h", kHeader);
    Write("src/build.sh", "mkdir -p build; nvcc -cubin -rdc=true -arch=sm_90 -DFILL=1 src/k.cu -o build/k.cubin\n");
    Start("sample_cuda launch=_Z5ScaleIiEvPT_", "build = 'sh src/build.sh'");
  }
};

TEST_F(BuiltKernels, MachineCodeSaysWhichInstancesChanged) {
  Change("src/k.h", "x * 2;", "x * 3;");
  CompareAndMakeEvidence();
  EXPECT_THAT(Check(), Exits(0, "1 changed kernel: 1 launched"));

  Change("src/k.h", "x * 3;", "x + x;");
  Change("src/k.h", "2.5f", "3.5f");
  Change("src/build.sh", "FILL=1", "FILL=2");
  Must("assay run");
  EXPECT_THAT(Run("assay kernels --since base"),
              AllOf(Exits(3, "Scale  src/k.cu:2  changed; only instances that did not change were launched"),
                    Exits(3, "not_launched  Fill"), Exits(3, "2 changed kernels: 2 not_launched")));
}

TEST_F(BuiltKernels, ABuildThatFailsHidesNoChange) {
  Change("src/build.sh", "mkdir", "exit 1; mkdir");
  Must("git branch broken");
  Change("src/k.cu", "= FILL", "= -FILL");
  EXPECT_THAT(Run("assay kernels --since broken"), Exits(3, "compare with --by-source"));
  EXPECT_EQ(Listed("--since broken --by-source"), "3 unknown Fill");
  Change("src/build.sh", "exit 1; ", "");
  EXPECT_THAT(Run("assay kernels --since broken"), AllOf(Exits(3, "the base does not build for g"),
                                                         Exits(3, "unknown  Fill"), Exits(3, "1 changed kernel:")));
}

}  // namespace
}  // namespace assay::test
