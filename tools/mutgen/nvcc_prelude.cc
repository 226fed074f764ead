#include "tools/mutgen/nvcc_prelude.h"

#include "tools/assay/base/text.h"

namespace assay::mutgen {
namespace {

constexpr const char* kHeadersAndConstants = R"(
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <time.h>
#include <new>
#include <surface_indirect_functions.h>
#define __CUDACC_VER_MAJOR__ (CUDA_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDA_VERSION % 1000 / 10)
#undef __managed__
#define __managed__ __device__
enum __nv_order { __NV_ATOMIC_RELAXED, __NV_ATOMIC_CONSUME, __NV_ATOMIC_ACQUIRE, __NV_ATOMIC_RELEASE,
                  __NV_ATOMIC_ACQ_REL, __NV_ATOMIC_SEQ_CST };
enum __nv_scope { __NV_THREAD_SCOPE_THREAD, __NV_THREAD_SCOPE_BLOCK, __NV_THREAD_SCOPE_CLUSTER,
                  __NV_THREAD_SCOPE_DEVICE, __NV_THREAD_SCOPE_SYSTEM };
)";

// Functions that share a declaration. Each name is a stem and an ending, and stands in place of the {}. All are
// templates, so that a function which clang or the project declares comes first.
struct Family {
  const char *declaration, *stems;
  const char* endings = "";
};

constexpr Family kFamilies[] = {
    // clang has these only for the device.
    {"template <int = 0> unsigned {}(unsigned, unsigned);", "umin umax"},
    {"template <int = 0> long long {}(long long, long long);", "llmin llmax"},
    {"template <int = 0> unsigned long long {}(unsigned long long, unsigned long long);", "ullmin ullmax"},
    {"template <int = 0> void {}(float, float*, float*);", "sincos"},
    {"template <class T> T {}(T);", "__nv_bswap", "16 32 64"},
    {"template <class T, class... A> T {}(T, A...);",
     "__vimax __vimin __vimax3 __vimin3 __viaddmax __viaddmin __vibmax __vibmin",
     "_s32 _u32 _s16x2 _u16x2 _s32_relu _s16x2_relu"},

    // It lacks these altogether.
    {"template <class T> __device__ T {}(const T*);", "__ld", "ca cg cs cv lu"},
    {"template <class T, class V> __device__ void {}(T*, V);", "__st", "cg cs wb wt"},
    {"template <int = 0> __device__ float {}(float);", "__tanhf"},
    {"template <class... A> __device__ float2 {}(float2, A...);", "__fadd2 __fmul2 __ffma2", "_rn _rz _rd _ru"},
    {"template <class T, class... A, int (*)[sizeof(T) == 16 ? 1 : -1] = nullptr> __device__ T {}(T*, A...);",
     "atomicCAS atomicCAS_block atomicCAS_system atomicExch atomicExch_block atomicExch_system"},
    {"template <class T, class... A> __device__ T {}(T*, A...);", "__nv_atomic_",
     "load_n exchange_n fetch_add fetch_sub fetch_and fetch_or fetch_xor fetch_min fetch_max"},
    {"template <class... A> __device__ bool {}(A...);", "__nv_atomic_", "compare_exchange compare_exchange_n"},
    {"template <class... A> __device__ void {}(A...);", "__nv_atomic_",
     "load store store_n exchange add sub and or xor min max thread_fence"},
};

// For the host. They take any two types of a pair, and give the second unless both are the first.
std::string MinAndMax() {
  constexpr std::pair<const char*, const char*> kPairs[] = {
      {"int", "unsigned"}, {"long", "unsigned long"}, {"long long", "unsigned long long"}, {"float", "double"}};
  std::string text;
  for (const char* name : {"min", "max"}) {
    for (const auto& [first, second] : kPairs) {
      text += fmt::format(
          "template <int = 0> {1} {0}({1}, {1});\ntemplate <int = 0> {2} {0}({1}, {2});\n"
          "template <int = 0> {2} {0}({2}, {1});\ntemplate <int = 0> {2} {0}({2}, {2});\n",
          name, first, second);
    }
  }
  return text;
}

}  // namespace

std::string NvccPrelude() {
  std::string text = kHeadersAndConstants + MinAndMax();
  for (const Family& family : kFamilies) {
    const std::vector<std::string_view> endings =
        *family.endings == '\0' ? std::vector<std::string_view>{""} : Split(family.endings, ' ');
    for (const std::string_view stem : Split(family.stems, ' ')) {
      for (const std::string_view ending : endings) {
        text += ReplaceAll(family.declaration, "{}", fmt::format("{}{}", stem, ending)) + "\n";
      }
    }
  }
  return text;
}

}  // namespace assay::mutgen
