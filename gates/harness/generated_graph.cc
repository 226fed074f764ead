// Claim: on a card, switched mutants get true verdicts in a kernel that another unit launches, first of all inside a
// stream capture.
#include "gates/harness/generated.h"

namespace assay::test {
namespace {

using Graph = WithCode;

TEST_F(Graph, AKernelThatIsOnlyEverCapturedHasItsMutantsSwitched) {
  REQUIRE_PROGRAM("nvcc");
  fs::remove(outside() / "bin/nvidia-smi");
  if (Run("nvidia-smi -L").code != 0) GTEST_SKIP() << "no card";
  if (const char* cards = std::getenv("CUDA_VISIBLE_DEVICES")) env["CUDA_VISIBLE_DEVICES"] = cards;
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
  const Ran ran = Generate("--plan \"$OUTSIDE/plan\"");
  EXPECT_EQ(Fate(ran, "threadIdx.x + 1"), "killed") << ran;
  EXPECT_EQ(Fate(ran, "__syncthreads"), "killed");
  EXPECT_EQ(Fate(ran, "n <= 0"), "survived");
  EXPECT_EQ(Fate(ran, "n + 1"), "not_reached");
  EXPECT_EQ(Fate(ran, "old + v"), "killed");
  EXPECT_EQ(Fate(ran, "i / 1"), "survived");
}

}  // namespace
}  // namespace assay::test
