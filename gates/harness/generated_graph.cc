// Claim: on a card, generated mutants get true verdicts: inside a stream capture, under racecheck, and in a kernel that
// has no registers to spare. `mutate --sensitivity` finds the known tolerances of tests there.
#include "gates/harness/known_tolerances.h"
#include "gates/harness/real_card.h"

namespace assay::test {
namespace {

class Graph : public WithCode {
  void SetUp() override {
    REQUIRE_PROGRAM("nvcc");
    if (!UseRealCard(*this)) GTEST_SKIP() << "no card";
  }
};

TEST_F(Graph, AKernelThatIsOnlyEverCapturedHasItsMutantsSwitched) {
  Write("kernel.cu", R"(__global__ void Count(int* sums, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (n < 0) sums[1] = n - 1;
  __shared__ int late;
  if (threadIdx.x % 64 == 63) late = 0;
  __syncthreads();
  if (threadIdx.x % 64 == 63) {
    for (const long long start = clock64(); clock64() - start < 1000000;) {}
    *(volatile int*)&late = 1;
  }
  __syncthreads(/* for the late thread */);
  atomicAdd(sums, i * 1 * late);
}
void Launch(int* sums, cudaStream_t stream) { Count<<<4, 64, 0, stream>>>(sums, 256); }
)");
  Write("main.cu", R"(void Launch(int* sums, cudaStream_t stream);
int main() {
  int *sums = nullptr, sum = 0;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  if (cudaMalloc(&sums, 8) || cudaMemset(sums, 0, 8) || cudaStreamCreate(&stream)) return 2;
  if (cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal)) return 2;
  Launch(sums, stream);
  if (cudaStreamEndCapture(stream, &graph) || cudaGraphInstantiate(&replay, graph, 0)) return 2;
  if (cudaGraphLaunch(replay, stream) || cudaGraphLaunch(replay, stream) || cudaStreamSynchronize(stream)) return 2;
  return cudaMemcpy(&sum, sums, 4, cudaMemcpyDeviceToHost) || sum != 255 * 256;
}
)");
  Gate("gpus = 1\nbuild = 'nvcc -arch=native -o graph kernel.cu main.cu'\n" + Plain("./graph; echo ok"));
  WriteDevicePlan("kernel.cu", {{"threadIdx.x", "(threadIdx.x + 1)", Form::kValue},
                                {"__syncthreads(/* for the late thread */)", "(void)0", Form::kStatement},
                                {"n < 0", "n <= 0", Form::kValue},
                                {"n - 1", "n + 1", Form::kValue},
                                {"atomicAdd(sums, i * 1 * late)",
                                 "[](auto* p, auto v) { auto old = *p; *p = old + v; return old; }(sums, i * 1 * late)",
                                 Form::kStatement},
                                {"i * 1", "i / 1", Form::kValue}});
  const Ran ran = Generate("--run-plan \"$OUTSIDE/plan\"");
  EXPECT_EQ(Fate(ran, "threadIdx.x + 1"), "killed") << ran;
  EXPECT_EQ(Fate(ran, "__syncthreads"), "killed");
  EXPECT_EQ(Fate(ran, "n <= 0"), "survived");
  EXPECT_EQ(Fate(ran, "n + 1"), "not_reached");
  EXPECT_EQ(Fate(ran, "old + v"), "killed");
  EXPECT_EQ(Fate(ran, "i / 1"), "survived");
}

TEST_F(Graph, RacecheckKillsADroppedBarrierThatChangesNoResult) {
  REQUIRE_PROGRAM("compute-sanitizer");
  Write("race.cu", R"(__global__ void Pass(int* out) {
  __shared__ int cells[64];
  cells[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = cells[63 - threadIdx.x];
}
int main() {
  int* out = nullptr;
  if (cudaMalloc(&out, 256)) return 2;
  Pass<<<1, 64>>>(out);
  return cudaDeviceSynchronize();
}
)");
  WriteDevicePlan("race.cu", {{"__syncthreads()", "(void)0", Form::kStatement}});
  const auto under = [&](const std::string& tool) {
    Gate("gpus = 1\nbuild = 'nvcc -arch=native -o race race.cu'\n" + Plain(tool + " ./race; echo ok"));
    return Generate("--run-plan \"$OUTSIDE/plan\"");
  };
  EXPECT_EQ(Fate(under(""), "__syncthreads"), "survived");
  if (Contains(Run("nvcc -arch=native -o \"$OUTSIDE/race\" race.cu && compute-sanitizer \"$OUTSIDE/race\"").out,
               "Device not supported"))
    GTEST_SKIP() << "compute-sanitizer does not support this machine";
  const Ran ran = under("compute-sanitizer --tool racecheck --error-exitcode 9");
  ASSERT_EQ(Fate(ran, "__syncthreads"), "killed") << ran;
  EXPECT_THAT(ReadFile(ran.Only<MutantResult>().log), HasSubstr("Race reported"));
}

TEST_F(Graph, AKernelWhoseSwitchesTakeTooManyRegistersIsRebuilt) {
  Write("kernel.cu", "__global__ void Step(int* a) { *a = (*a + 2) * 1; }\n");
  Write("main.cu", R"(#include "kernel.cu"
__global__ void Twin(int* a) { *a = *a + 2; }
int main() {
  cudaFuncAttributes step, twin;
  if (cudaFuncGetAttributes(&step, Step) || cudaFuncGetAttributes(&twin, Twin) || step.numRegs > twin.numRegs) return 2;
  int *a = nullptr, value = 0;
  if (cudaMalloc(&a, 4) || cudaMemset(a, 0, 4)) return 2;
  Step<<<1, 1>>>(a);
  return cudaMemcpy(&value, a, 4, cudaMemcpyDeviceToHost) || value != 2;
}
)");
  Gate("gpus = 1\nbuild = 'nvcc -arch=native -o step main.cu'\n" + Plain("./step; echo ok"));
  WriteDevicePlan("kernel.cu", {{"*a + 2", "*a - 2", Form::kValue}, {"(*a + 2) * 1", "(*a + 2) / 1", Form::kValue}});
  const Ran ran = Generate("--run-plan \"$OUTSIDE/plan\"");
  EXPECT_THAT(ran.err, HasSubstr("fewer in each kernel"));
  EXPECT_EQ(Fate(ran, "a - 2"), "killed rebuilt");
  EXPECT_EQ(Fate(ran, "/ 1"), "survived rebuilt");
}

TEST_F(Graph, SensitivityFindsKnownTolerances) {
  WriteKnownKernels(*this);
  WriteKnownPlan(*this);
  Gate("gpus = 1\nbuild = 'nvcc -arch=native -o k k.cu'\n" + Plain("./k; echo ok"));
  const Ran ran = Run("assay mutate --sensitivity --json --run-plan \"$OUTSIDE/plan\"");
  EXPECT_EQ(FindingsOf(ran), KnownFindings()) << ran;
}

}  // namespace
}  // namespace assay::test
