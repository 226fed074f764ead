// Claim: CUDA code has its own operators' sites, and nvcc compiles all of their switches without a warning.
#include "gates/harness/generated.h"

namespace assay::test {
namespace {

class Cuda : public WithMutgen {
 protected:
  void Compiled(const std::string& command) const {
    Write("build/compile_commands.json",
          fmt::format(R"([{{"directory": "{}", "file": "k.cu", "command": "{}"}}])", root().string(), command));
  }
};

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
  Compiled(command);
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

TEST_F(Cuda, EachArchitectureOfTheCommandIsRead) {
  REQUIRE_PROGRAM("nvcc");
  Write("k.cu", R"(#include "level.h"
KERNEL void Step(int* a) {
#if defined(__CUDA_ARCH_FEAT_SM100_ALL)
  *a = *a + 101;
#elif LEVEL >= 1000
  *a = *a + 100;
#elif LEVEL >= 900 && __CUDACC_VER_MAJOR__ >= 12
  *a = *a + 90;
#elif LEVEL && defined(__CUDA_ARCH_LIST__)
  *a = *a + 75;
#endif
}
)");
  Write("level.h", "#define KERNEL __global__\n#define LEVEL __CUDA_ARCH__\n");
  Gate(Plain("echo ok"));
  for (const auto& [flags, expected] : std::map<std::string, Strings>{
           {"-arch=sm_90a", {"*a + 90"}},
           {"-arch=native -I/opt/sm_80 -DTUNED=sm_80", {"*a + 100", "*a + 90", "*a + 75"}},
           {"--generate-code=arch=compute_80,code=[compute_80,sm_90] -gencode arch=compute_100a,code=sm_100a",
            {"*a + 101", "*a + 75"}}}) {
    Compiled("nvcc -c k.cu " + flags);
    const Ran ran = Generate("--list --operator arithmetic");
    Strings found;
    for (const MutantSite& site : ran.All<MutantSite>()) {
      found.push_back(ReplaceAll(site.replacement, "-", "+"));
      EXPECT_TRUE(site.device);
    }
    EXPECT_EQ(found, expected) << ran;
    EXPECT_EQ(ran.All<records::MutantSource>().front().unread.size(), 4 - expected.size()) << ran;
  }
}

TEST_F(Cuda, CodeThatAMacroKeepsForOneArchitectureHasSites) {
  REQUIRE_PROGRAM("nvcc");
  Write("k.cu", R"(#if __CUDA_ARCH__ >= 900
#define ON_HOPPER(x) x
#else
#define ON_HOPPER(x)
#endif
__global__ void Step(int* a) { ON_HOPPER(a[0] = a[1] + a[2];) }
)");
  Compiled("nvcc -arch sm_90 -c k.cu");
  Gate(Plain("echo ok"));
  EXPECT_THAT(Sites("--operator arithmetic"), ElementsAre("a[1] + a[2] => a[1] - a[2]"));
}

TEST_F(Cuda, AnErrorInTheDevicesPassIsNamed) {
  REQUIRE_PROGRAM("nvcc");
  Write("k.cu", "__global__ void Step(int* a) {\n#ifdef __CUDA_ARCH__\n  *a = Unknown(a) + 1;\n#endif\n}\n");
  Compiled("nvcc -arch=sm_90 -c k.cu");
  Gate(Plain("echo ok"));
  EXPECT_THAT(Generate("--list").Only<records::MutantSource>().problem, HasSubstr("Unknown"));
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
  Compiled("nvcc -arch=sm_90 -c k.cu");
  Gate(Plain("echo ok"));
  EXPECT_THAT(Sites(), testing::IsSupersetOf(
                           {"__ldcv(a) + __ldcg(a) => __ldcv(a) - __ldcg(a)", "__stcg(a, __ldcs(a)) => (void)0"}));
}

}  // namespace
}  // namespace assay::test
