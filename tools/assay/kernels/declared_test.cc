#include "tools/assay/kernels/declared.h"

#include <gmock/gmock.h>

#include <random>

#include "tools/assay/kernels/symbols.h"

namespace assay {
namespace {

using testing::ElementsAre;

Strings Described(const std::vector<DeclaredKernel>& kernels) {
  Strings described;
  for (const DeclaredKernel& kernel : kernels) {
    described.push_back(fmt::format("{}:{}{}", kernel.name, kernel.line, kernel.helper ? " helper" : ""));
  }
  return described;
}

constexpr std::string_view kCuda = R"cu(// __global__ void InComment() {}
#define KERNEL __global__
void Host() { puts("__global__ void InString() {}"); }
__global__ void Declared(int* p);
namespace a::b { namespace { inline namespace v1 {
template <int N, class T = Pair<int>>
static __global__ void __launch_bounds__((N < 2 ? 1 : 2) * 4, 2)
#if defined(WIDE)
    MY_BOUNDS(3)
#endif
Tiled(T* __restrict__ p) requires Fits<T> && (N > 1) {}
}}
extern "C" __global__ void Bare() {}
extern "C" { __global__ void InBlock() {} }
template <> [[deprecated("x")]] __global__ void Special<Pair<int>, 3>(int) noexcept(true) {}
template __global__ void Instance<3>(int);
}
using namespace std;
__launch_bounds__(32) __global__ void c::Outside() {}
#if 0
__global__ void Dead() {}
#endif
)cu";

constexpr std::string_view kTriton = R"py(import triton as tr
from triton import (autotune, jit as compiled)
from numba import jit
from .util import silu as act
@jit
def of_numba(x): pass
@cute.jit
def of_cute(x): pass
@tr.autotune(configs=[tr.Config({})],
    key=["n"])
@tr.jit(do_not_specialize=["n"])
def tuned(x,
          n: int,
):
    """@triton.jit
def in_string(): pass"""
    store(act(x))
    both(x)
@compiled
def store(x): pass
@triton.jit
def both(x):
    return
@triton.jit
def unused(x): return x + 1
def make():
    @gluon.jit
    def nested(x): pass
    both[(1,)](0)
def plain(x): pass
wrapped = tr.jit(plain)
)py";

TEST(DeclaredKernels, FindsGlobalFunctionsWithABody) {
  for (const std::string& text : {std::string(kCuda), "\xEF\xBB\xBF" + ReplaceAll(std::string(kCuda), "\n", "\r\n")}) {
    EXPECT_THAT(Described(DeclaredKernels("k.cuh", text)),
                ElementsAre("a::b::v1::Tiled:11", "Bare:13", "InBlock:14", "a::b::Special:15", "c::Outside:19"));
  }
  EXPECT_THAT(DeclaredKernels("k.md", kCuda), testing::IsEmpty());
}

TEST(DeclaredKernels, FindsJitFunctionsAndTellsHelpers) {
  for (const std::string& text : {std::string(kTriton), ReplaceAll(std::string(kTriton), "\n", "\r\n")}) {
    EXPECT_THAT(Described(DeclaredKernels("k.py", text)),
                ElementsAre("tuned:12", "store:20 helper", "both:22", "unused:25 helper", "nested:28", "plain:30"));
  }
}

TEST(DeclaredKernels, AStringExcusesNothing) {
  EXPECT_THAT(DeclaredKernels("k.cu", "auto text = R\"(\n// assay-unlaunched(K): why\n)\";\n"), testing::IsEmpty());
}

TEST(DeclaredKernels, AnExcuseIsForTheKernelBelowItOrTheOneThatItNames) {
  Strings excuses;
  for (const DeclaredKernel& kernel : DeclaredKernels("k.cu", R"cu(
/* assay-unlaunched: needs two cards */
template <int N>
__global__ void A() {}  // assay-unlaunched(ns::OfMacro): only for HIP
__global__ void B() {
  // assay-unlaunched: inside a body
}  // assay-unlaunched: after a body
// assay-unlaunched:
__global__ void C() {}
)cu")) {
    excuses.push_back(kernel.name + ": " + kernel.excuse);
  }
  EXPECT_THAT(excuses, ElementsAre("A: needs two cards", "B: ", "C: ", "ns::OfMacro: only for HIP"));
}

TEST(DeclaredKernels, ReadsDamagedText) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const bool python = round % 2 == 0;
    std::string text(python ? kTriton : kCuda);
    for (int cut = 0; cut < 4; ++cut) {
      text.erase(random() % text.size(), random() % 30);
    }
    for (const DeclaredKernel& kernel : DeclaredKernels(python ? "k.py" : "k.cu", text)) {
      EXPECT_TRUE(!kernel.name.empty() && kernel.line >= 1 && kernel.line <= 32) << text;
    }
  }
  EXPECT_THAT(DeclaredKernels("k.cu", "__global__ void K" + std::string(1000, '(')), testing::IsEmpty());
}

TEST(DeclaredKernels, OfATreeAreTheSameFromTheCacheAndFollowEdits) {
  const TempFolder folder;
  Snapshot snapshot;
  const auto write = [&](const std::string& path, std::string_view text) {
    WriteAtomic(folder.path() / path, text);
    snapshot.files[path];
  };
  write("k.py", kTriton);
  write("util.py", "import triton\n@triton.jit\ndef silu(x): pass\n");
  write("z.cu", "__global__ void One() {}  // assay-unlaunched: no\tcard");
  AwaitNextTick(folder.path());
  const std::vector<DeclaredKernel> first = KernelsOfTree(folder.path(), snapshot, folder.path());
  EXPECT_THAT(Described(first), testing::IsSupersetOf({"tuned:12", "silu:3 helper", "One:1"}));
  EXPECT_EQ(KernelsOfTree(folder.path(), snapshot, folder.path()), first);
  write("z.cu", "__global__ void Two() {}");
  EXPECT_EQ(KernelsOfTree(folder.path(), snapshot, folder.path()).back().name, "Two");
}

TEST(KernelName, IsOneForAllInstances) {
  EXPECT_EQ(KernelName("_Z5ScaleIfLi4EEvPT_"), "Scale");
  EXPECT_EQ(KernelName("_ZL9scale_f32PKfPfffl"), "scale_f32");
  EXPECT_EQ(KernelName("_ZN1a1bL5TiledILi2EN1c4PairEEEvPT0_"), "a::b::Tiled");
  EXPECT_EQ(KernelName("_ZN3fp834_GLOBAL__N__9319e119_4_k_cu_kTable4AnonEPNS0_3TagE"), "fp8::Anon");
  EXPECT_EQ(KernelName(StableSymbol("_ZN3fp834_GLOBAL__N__9319e119_4_k_cu_kTable4AnonEPNS0_3TagE")), "fp8::Anon");
  EXPECT_EQ(KernelName("__nv_static_23__9319e119_4_k_cu_kTable__Z6StaticPf"), "Static");
  EXPECT_EQ(KernelName("_Z4Fill3Tag"), "Fill");
  for (const char* plain : {"_softmax_kernel", "", "_Z", "_Z99x"}) {
    EXPECT_EQ(KernelName(plain), plain);
  }
}

}  // namespace
}  // namespace assay
