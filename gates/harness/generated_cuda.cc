// Claim: CUDA code has its own operators' sites, and nvcc compiles all of their switches without a warning.
#include "gates/harness/generated.h"

namespace assay::test {
namespace {

using Cuda = WithMutgen;

TEST_F(Cuda, SitesAreListedForHostAndDeviceAndCompile) {
  REQUIRE_PROGRAM("nvcc");
  Write("k.cu", R"(#include "twice.cuh"
#define CHECK(call) do { if ((call) != cudaSuccess) __builtin_trap(); } while (0)
template <int N> __global__ void __launch_bounds__(N * 2) Sum(float* data) {
  __shared__ float part[N / 32];
  float v = __shfl_down_sync(~0U, data[blockIdx.x], 1) + __shfl_xor_sync(~0U, 1.F, 1, 8);
  part[threadIdx.y] = v;
  __syncthreads();
#if __CUDA_ARCH__ >= 800
  v = Twice(v) - 1;
#endif
  atomicAdd(data, part[0] * v);
}
void Launch(float* data, int n, cudaStream_t stream) {
  Sum<64><<<n / 64, 64, 0, stream>>>(data);
  CHECK(cudaMemcpyAsync(&n, data, 4, cudaMemcpyDeviceToHost, stream));
  cudaStreamSynchronize(stream);
  CHECK(cudaLaunchKernel(Sum<64>, dim3(2, 3), 64, nullptr, 0, stream));
}
)");
  Write("include/twice.cuh", "template <class T> __host__ __device__ T Twice(T x) { return x + x; }\n");
  Write("flags.rsp", "-I\"include\"\n");
  const std::string command =
      "nvcc --options-file flags.rsp -arch=sm_90 -Werror all-warnings -Xcompiler -Wall,-Werror -c k.cu";
  Write("build/compile_commands.json",
        fmt::format(R"([{{"directory": "{}", "file": "k.cu", "command": "{}"}}])", root().string(), command));
  Gate("build = '" + command + "'\n" + Plain("echo ok"));
  const std::string plain_atomic =
      "atomicAdd(data, part[0] * v) => [](auto* p, auto v) { auto old = *p; *p = old + v; return old; "
      "}(data, part[0] * v)";
  EXPECT_THAT(Sites(),
              testing::IsSupersetOf(Strings{
                  "N / 32 => N * 32 (rebuild)", "blockIdx.x => (blockIdx.x + 1)", "threadIdx.y => blockIdx.y",
                  "__shfl_down_sync(~0U, data[blockIdx.x], 1) => __shfl_down_sync(~0U, data[blockIdx.x], 1, 16)",
                  "__shfl_xor_sync(~0U, 1.F, 1, 8) => __shfl_xor_sync(~0U, 1.F, 1, (8) / 2)",
                  "__syncthreads() => (void)0", "Twice(v) - 1 => Twice(v) + 1", "x + x => x - x",
                  "dim3(2, 3) => [](dim3 grid) { return --grid.x, grid; }(dim3(2, 3))", plain_atomic,
                  "n / 64 => [](dim3 grid) { return --grid.x, grid; }(n / 64)",
                  "cudaMemcpyAsync(&n, data, 4, cudaMemcpyDeviceToHost, stream) => cudaSuccess",
                  "cudaStreamSynchronize(stream) => (void)0"}));
  EXPECT_THAT(Sites(), Not(testing::Contains("N * 2 => N / 2")));
  for (const MutantSite& site : Generate("--list").All<MutantSite>())
    EXPECT_EQ(site.device, site.line < 13) << site.mutant;
  const Ran ran = Generate();
  EXPECT_EQ(ran.Only<GeneratedSummary>().rebuilt, 1) << ran;
  EXPECT_EQ(ran.Only<GeneratedSummary>().not_measured, 0) << ran;
}

TEST_F(Cuda, LoadsAndStoresWithACacheHintHaveSites) {
  REQUIRE_PROGRAM("nvcc");
  Write("k.cu", R"(#include <cuda_fp16.h>
__global__ void Move(float* a, const __half* h) {
  __stwt(a, __ldcv(a) + __ldcg(a));
  __stcs(a, __half2float(__ldca(h)) * __ldlu(a));
  __stcg(a, __ldcs(a));
  __stwb(a, __ldg(a));
}
)");
  Write("build/compile_commands.json",
        fmt::format(R"([{{"directory": "{}", "file": "k.cu", "command": "nvcc -arch=sm_90 -c k.cu"}}])",
                    root().string()));
  Gate(Plain("echo ok"));
  EXPECT_THAT(Sites(), testing::IsSupersetOf(
                           {"__ldcv(a) + __ldcg(a) => __ldcv(a) - __ldcg(a)", "__stcg(a, __ldcs(a)) => (void)0"}));
}

}  // namespace
}  // namespace assay::test
