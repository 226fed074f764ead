// Claim: `mutate --sensitivity` finds the known tolerance of each CUDA kernel's test, and calls no kernel sensitive
// whose stores it cannot disturb.
#include "gates/harness/known_tolerances.h"

namespace assay::test {
namespace {

// With this, the host's compiler takes the device's side of the code, and a launch runs one thread after another.
constexpr const char* kOnCpu = R"(#include <cstring>
#define ON_CPU
#define __CUDACC__
#define __CUDA_ARCH__ 900
#define __host__
#define __device__
#define __global__
#define __constant__
#define __shared__ static
#define __forceinline__ inline
#define asm(...) (grid = launches)
#define LAUNCH(kernel, out) for (++launches, threadIdx.x = 0; threadIdx.x < 4; ++threadIdx.x) kernel(out)
static unsigned long long grid, launches;
static struct { unsigned x; } threadIdx;
struct float2 { float x, y; }; struct float3 { float x, y, z; }; struct float4 { float x, y, z, w; };
struct double2 { double x, y; }; struct double3 { double x, y, z; };
enum cudaError_t { cudaSuccess, cudaErrorNoDevice, cudaMemcpyDeviceToHost };
alignas(16) static char card[64];
inline bool __isGlobal(const void* at) { return at >= card && at < card + sizeof(card); }
template <class T> T atomicAdd(T* at, T value) { return (*at += value) - value; }
inline cudaError_t cudaMalloc(void** at, int) { return *at = card, cudaSuccess; }
inline cudaError_t cudaMemcpy(void* to, const void* from, int n, int = 0) { return memcpy(to, from, n), cudaSuccess; }
#define cudaMemset memset
#define cudaMemcpyToSymbol(to, from, n) cudaMemcpy(&to, from, n)
#define cudaMemcpyFromSymbol(to, from, n) cudaMemcpy(to, &from, n)
inline cudaError_t cudaGetDeviceCount(int* count) { return *count = 1, cudaSuccess; }
#define cudaSetDevice(card) cudaSuccess
#define cudaDeviceSynchronize() cudaSuccess
#define cudaGetLastError()
)";

Findings KnownOnCpu() {
  Findings known = KnownFindings();
  known["Halves"] = known["Brains"] = "no gate launches it";
  return known;
}

class Sensitivity : public WithMutgen {
 protected:
  Ran Measure(const std::string& build, const std::string& flags = "") const {
    SetCards("0, GPU-a, NVIDIA H200, 580.1, 9.0, 143771, Disabled\n");
    Write("on_cpu.h", kOnCpu);
    Write(".gitignore", "/build\n/k\n/k.o\n");
    Gate(fmt::format("gpus = 1\nwatch = false\nbuild = 'c++ -include on_cpu.h -x c++ k.cu -o k{}'\n{}", build,
                     Plain("./k; echo ok")));
    return Run("assay mutate --sensitivity --json " + flags);
  }
};

TEST_F(Sensitivity, KnownTolerancesComeOutOfOneBuildThatNvccTakesToo) {
  REQUIRE_PROGRAM("nvcc");
  WriteKnownKernels(*this);
  const Ran ran =
      Measure(" && nvcc -arch=sm_90 -Werror all-warnings -Xcompiler -Wall,-Werror -c k.cu && echo >>$OUTSIDE/builds");
  EXPECT_EQ(FindingsOf(ran), KnownOnCpu()) << ran;
  EXPECT_EQ(ran.code, 1);
  EXPECT_EQ(Read(outside() / "builds"), "\n");

  EXPECT_THAT(
      Run("assay evidence").out,
      AllOf(HasSubstr("Sensitivity of kernels: 1 passing with zeros, 6 measured, 3 not launched, 4 not measured"),
            HasSubstr("| `Unchecked` | `k.cu:11` | `passes with zeros` |\n| `Masked` |")));
  Write("put.cuh", Read("put.cuh") + "\n");
  EXPECT_THAT(Run("assay evidence").out, Not(HasSubstr("Sensitivity")));
}

TEST_F(Sensitivity, APlanStandsInForLibclang) {
  WriteKnownKernels(*this);
  WriteKnownPlan(*this);
  const Ran ran = Measure("", "--run-plan $OUTSIDE/plan");
  EXPECT_EQ(FindingsOf(ran), KnownOnCpu()) << ran;
  EXPECT_THAT(Generate("--run-plan $OUTSIDE/plan"), Exits(2, "is a plan of --sensitivity"));
  WriteDevicePlan("k.cu", {{"1.F / 32", "1.F * 32", Form::kValue}});
  EXPECT_THAT(Measure("", "--run-plan $OUTSIDE/plan"), Exits(2, "the plan is one of mutants"));
}

TEST_F(Sensitivity, NothingIsFoundWhereTheChoiceIsNotSeenToStayOnTheCard) {
  REQUIRE_PROGRAM("nvcc");
  WriteKnownKernels(*this);
  Write("k.cu", R"(extern "C" void _exit(int);
__global__ void Step(float* out) { *out = 2; }
int main() {
  void* out;
  cudaMalloc(&out, 4);
#ifdef ON_CPU
  LAUNCH(Step, (float*)out);
#endif
  _exit(0);
}
)");
  EXPECT_THAT(Measure("", "--plan $OUTSIDE/plan"), Exits(0, "wrote 2 sites"));
  const Ran ran = Measure("", "--run-plan $OUTSIDE/plan");
  EXPECT_THAT(FindingsOf(ran)["Step"], HasSubstr("does not stay there")) << ran;
  EXPECT_EQ(ran.code, 3);
}

TEST_F(Sensitivity, AProjectWithoutKernelsAndMixedFlagsAreToldSo) {
  Write("k.cu", "int main() {}\n");
  EXPECT_THAT(Measure(""), Exits(3, "no CUDA or Triton kernel was found in 2 files"));
  EXPECT_THAT(Run("assay mutate --sensitivity --generate"), Exits(2, "does not go with --generate"));
}

}  // namespace
}  // namespace assay::test
