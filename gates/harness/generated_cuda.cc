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

TEST_F(Cuda, WhatNvccDeclaresByItselfIsKnown) {
  REQUIRE_PROGRAM("nvcc");
  Write("k.cu", R"(struct alignas(16) Wide { long long low, high; };
__managed__ int calls;
__global__ void __maxnreg__(64) Move(float* a, float2* b, Wide* w, const __grid_constant__ int n,
                                     cudaTextureObject_t texture, cudaSurfaceObject_t surface) {
  __stwt(a, __ldcv(a) + __ldcg(a));
  __stcs(a, __ldca(a) * __ldlu(a));
  __stcg(a, __ldcs(a));
  __stwb(a, __tanhf(tex1Dfetch<float>(texture, n)));
  surf1Dwrite(max(*a, 0.F), surface, min(n, threadIdx.x));
  atomicAdd(b, __ffma2_rn(*b, *b, __fadd2_rz(*b, *b)));
  atomicCAS(w, atomicExch(w, *w), *w);
  atomicCAS(&calls, 1, __nv_atomic_fetch_add(&calls, 1, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE));
  new (a) float(1);
}
__host__ __device__ int Both(int n) { return max(n, 1); }
int Grid(int n, size_t bytes, float x) {
  assert(n > 0);
  sincos(x, &x, &x);
  n += clock();
  if (isnan(x) || isinf(x) || signbit(x) || max(x, 1.0) > rsqrtf(x)) return umin(n, 1) + llmax(n, 2);
  return max(1, n / 256) + min(bytes, sizeof(n)) + __vimax3_s32(n, 1, 2) + __nv_bswap32(n);
}
#include <algorithm>
using namespace std;
enum { kLeast = 4 };
long Larger(long a, int b) { return max(a, a) - max(a, 1UL) + min(b, b) + max(b, kLeast); }
)");
  Must("nvcc -arch=sm_100 -ptx k.cu -o $OUTSIDE/k.ptx");
  Compiled("nvcc -arch=sm_100 -c k.cu");
  Gate(Plain("echo ok"));
  EXPECT_THAT(Sites(), testing::IsSupersetOf({"__ldcv(a) + __ldcg(a) => __ldcv(a) - __ldcg(a)",
                                              "__stcg(a, __ldcs(a)) => (void)0", "n / 256 => n * 256"}));
}

TEST_F(Cuda, FaultsThatTolerancesHideHaveFewSites) {
  REQUIRE_PROGRAM("nvcc");
  Write("k.cu",
        R"(template <class T> __global__ void Norm(const T* x, float* y, long stride, int rows, int n, float eps) {
  const int row = blockIdx.x, lane = threadIdx.x;
  if (row >= rows || n < 1) return;
  x += row * stride + 1;
  const long wide = row * stride;
  const int cut = row * stride, narrow = row * n;
  float sum = 0, first = y[cut], scale = 2.F * 3;
  for (int i = lane; i < n; i += 32) sum += i + 1 < n ? y[wide + narrow] : 1e-9F * first;
  if (lane < 16) sum += scale;
  const float sum_eps = sum + n * eps;
  if (rows > row) y[row * stride] = fmaxf(first, 1e-12F) + sum_eps;
}
float OnTheHost(const float* x, long i, float eps) { const float y = x[i * i] + eps; return y; }
)");
  Compiled("nvcc -arch=sm_90 -c k.cu");
  Gate(Plain("echo ok"));
  Strings found;
  const Ran ran =
      Generate("--list --operator narrow_float --operator narrow_index --operator drop_guard --operator drop_epsilon");
  for (const MutantSite& site : ran.All<MutantSite>()) {
    const std::string edit = site.mutator == "narrow_float" ? "narrowed" : site.replacement;
    found.push_back(
        fmt::format("{}: {} => {}", site.line, Read("k.cu").substr(site.begin, site.end - site.begin), edit));
    EXPECT_NE(site.form, Form::kRebuild) << site.mutant;
  }
  EXPECT_THAT(found, testing::UnorderedElementsAre(
                         "3: row >= rows => false", "4: row * stride + 1 => (long)(int)(row * stride + 1)",
                         "5: row * stride => (long)(int)(row * stride)",
                         "8: sum += i + 1 < n ? y[wide + narrow] : 1e-9F * first => narrowed", "8: i + 1 < n => true",
                         "10: sum + n * eps => narrowed", "10: n * eps => 0.0F", "11: rows > row => true",
                         "11: row * stride => (long)(int)(row * stride)", "11: 1e-12F => 0.0F"))
      << ran;
}

// The functions run on the host, and nvcc compiles them for the device too.
TEST_F(Cuda, NarrowedValuesAreThoseOfTheNarrowTypeAndOnlyATightTestSeesThem) {
  REQUIRE_PROGRAM("nvcc");
  Write("k.cu", R"(#include <cstdio>
#define BOTH __host__ __device__ __noinline__
BOTH float Sum(float x, int n) { float sum = 0; while (n--) sum += x; return sum; }
BOTH float Third(float x) { const float third = x / 3; return third; }
BOTH double Tenth(double x) { const double tenth = x / 10; return tenth; }
BOTH long Offset(long row, long stride) { const long offset = row * stride; return offset; }
BOTH float Inverse(float x, float eps) { return 1 / (x + eps); }
__host__ __device__ constexpr float Floor(float x) { return x + 1e-6F; }
__global__ void Use(float* a, int n) {
  if (threadIdx.x < n) *a = Sum(*a, n) + Third(*a) + Tenth(*a) + Offset(n, n) + Inverse(*a, 1) + Floor(*a);
}
int main(int, char** argv) {
  if (argv[1]) return Sum(1, 9) != 9 || Third(1) < 0.33F || Tenth(1) < 0.09 || Offset(9, 9) != 81 || Inverse(1, 1e-9F) != 1;
  printf("%g %g %.10f %ld %g %g\n", Sum(1, 257), Third(1), Tenth(1), Offset(65536, 65537), Inverse(0, 0.5F), Floor(0));
}
)");
  const std::string command = "nvcc -arch=sm_90 -Werror all-warnings -Xcompiler -Wall,-Werror k.cu -o k";
  Compiled(command);
  Write(".gitignore", "/build\n/k\n");
  Gate("build = '" + command + "'\n" +
       Plain("./k loose; ./k >>$OUTSIDE/values; test $(./k | cut -d\" \" -f6) != 0; echo ok"));
  const Ran ran =
      Generate("-j1 --operator narrow_float --operator narrow_index --operator drop_guard --operator drop_epsilon");
  const GeneratedSummary summary = ran.Only<GeneratedSummary>();
  EXPECT_THAT((std::array{summary.survived, summary.killed, summary.not_reached, summary.rebuilt}),
              ElementsAre(5, 1, 1, 0))
      << ran;
  const std::string values = ReadFile(outside() / "values");
  EXPECT_THAT(Split(values, '\n'),
              testing::IsSupersetOf(
                  {"257 0.333333 0.1000000000 4295032832 2 1e-06", "256 0.333333 0.1000000000 4295032832 2 1e-06",
                   "257 0.333984 0.1000000000 4295032832 2 1e-06", "257 0.333333 0.1000000015 4295032832 2 1e-06",
                   "257 0.333333 0.1000000000 65536 2 1e-06", "257 0.333333 0.1000000000 4295032832 inf 1e-06"}));
}

TEST_F(Cuda, WhatOnlyChoosesALaunchIsMarked) {
  REQUIRE_PROGRAM("nvcc");
  Write("k.cu", R"(template <int N> __global__ void Step(int) {}
__global__ void Other(int) {}
template <class K> void Start(K kernel, dim3 block, int n);
void Launch(int n) {
  const int warps = n / 32, size = n * 4;
  const dim3 block(warps + 1);
  if (n < 1024) {
    Step<32><<<n % 7, block>>>(size - 1);
  } else {
    Start(Step<1024>, block, size);
  }
  if (n > 5) Step<1><<<size, 1>>>(n); else Other<<<1, 1>>>(n);
  if (n == 9) Step<1><<<1, 1>>>(n); else Step<2><<<1, 1>>>(n);
}
)");
  Compiled("nvcc -arch=sm_90 -c k.cu");
  Gate(Plain("echo ok"));
  Strings marked;
  for (const MutantSite& site : Generate("--list").All<MutantSite>()) {
    if (site.launch) marked.push_back(site.replacement);
  }
  EXPECT_THAT(marked, testing::UnorderedElementsAre("n * 32", "warps - 1", "n >= 1024", "n <= 1024", "n / 7"));
}

}  // namespace
}  // namespace assay::test
