#include "tools/assay/mutation/sensitivity/cuda_runtime.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

namespace assay {
namespace {

// It includes no header, so half and bfloat16 are only declared and are handled as bits.
constexpr const char* kFloats = R"cuda(
struct assay_half { unsigned short bits; };
struct assay_bfloat16 { unsigned short bits; };
ASSAY_BOTH double assay_get(double part) { return part; }
ASSAY_BOTH double assay_get(assay_half part) {
  float value = 0;
#if defined(__CUDA_ARCH__)
  asm("{ .reg .f16 h; mov.b16 h, %1; cvt.f32.f16 %0, h; }" : "=f"(value) : "h"(part.bits));
#endif
  return value;
}
ASSAY_BOTH double assay_get(assay_bfloat16 part) {
  union { unsigned bits; float value; } as = {(unsigned)part.bits << 16};
  return as.value;
}
ASSAY_BOTH void assay_set(double& part, double value) { part = value; }
ASSAY_BOTH void assay_set(float& part, double value) { part = (float)value; }
ASSAY_BOTH void assay_set(assay_half& part, double value) {
#if defined(__CUDA_ARCH__)
  asm("{ .reg .f16 h; cvt.rn.f16.f32 h, %1; mov.b16 %0, h; }" : "=h"(part.bits) : "f"((float)value));
#endif
}
ASSAY_BOTH void assay_set(assay_bfloat16& part, double value) {
  union { float value; unsigned bits; } as = {(float)value};
  part.bits = (unsigned short)((as.bits + 0x7FFFU + (as.bits >> 16 & 1)) >> 16);
}

// The floats that a type is made of. A class that is not known may hold some.
template <class T> struct assay_floats {
  enum { known = 0, doubted = __is_class(T) || __is_union(T) };
  ASSAY_BOTH void read(const volatile void*) {}
  ASSAY_BOTH void disturb(const volatile void*, double) {}
};
template <class T> struct assay_floats<volatile T> : assay_floats<T> {};
template <class Part, int N> struct assay_parts {
  enum { known = 1, doubted = 0 };
  Part from[N] = {};
  ASSAY_BOTH void read(const volatile void* at) { __builtin_memcpy(from, __builtin_assume_aligned((const void*)at, sizeof(Part)), sizeof(from)); }
  // Takes back that share of the step from `from`. Short of all of it, infinities and NaNs stay.
  ASSAY_BOTH void disturb(const volatile void* at, double error) {
    assay_parts now;
    now.read(at);
    for (int i = 0; i < N; ++i) {
      const double value = assay_get(now.from[i]), step = value - assay_get(from[i]);
      if (error == 1) now.from[i] = from[i];
      else if (step > -1e308 && step < 1e308) assay_set(now.from[i], value - step * error);
    }
    __builtin_memcpy(__builtin_assume_aligned((const void*)at, sizeof(Part)), now.from, sizeof(from));
  }
};
template <> struct assay_floats<float> : assay_parts<float, 1> {};
template <> struct assay_floats<float2> : assay_parts<float, 2> {};
template <> struct assay_floats<float3> : assay_parts<float, 3> {};
template <> struct assay_floats<float4> : assay_parts<float, 4> {};
template <> struct assay_floats<double> : assay_parts<double, 1> {};
template <> struct assay_floats<double2> : assay_parts<double, 2> {};
template <> struct assay_floats<double3> : assay_parts<double, 3> {};
template <> struct assay_floats<__half> : assay_parts<assay_half, 1> {};
template <> struct assay_floats<__half2> : assay_parts<assay_half, 2> {};
template <> struct assay_floats<__nv_bfloat16> : assay_parts<assay_bfloat16, 1> {};
template <> struct assay_floats<__nv_bfloat162> : assay_parts<assay_bfloat16, 2> {};
)cuda";

// assay_chosen is 0 in a run that counts, and 1 when nothing is on. An error of 0 leaves a store alone.
constexpr const char* kChoice = R"cuda(
__device__ unsigned long long assay_grids[1021];
__constant__ double assay_errors[] = {ASSAY_ERRORS};
ASSAY_BOTH unsigned long long assay_grid() {
  unsigned long long grid = 0;
#if defined(__CUDA_ARCH__)
  asm("mov.u64 %0, %%gridid;" : "=l"(grid));
#endif
  return (unsigned)(grid ^ grid >> 32);
}
ASSAY_BOTH void assay_enter(unsigned kernel) {
#if defined(__CUDA_ARCH__)
  const unsigned long long grid = assay_grid(), entry = grid << 32 | kernel;
  if (assay_chosen == 1) return;
  if (assay_grids[grid % 1021] != entry) assay_grids[grid % 1021] = entry;
  if (assay_chosen == 0 && kernel != 0) assay_reached[kernel + ASSAY_LAUNCHED] = 1;
#endif
}
// `undisturbed` is the number of a store that can only be noted, and else 0.
ASSAY_BOTH double assay_error(unsigned undisturbed) {
#if defined(__CUDA_ARCH__)
  if (assay_chosen == 1) return 0;
  const unsigned long long grid = assay_grid(), entry = assay_grids[grid % 1021];
  const unsigned kernel = (unsigned)entry, levels = kernel + ASSAY_FIRST_LEVEL;
  if (entry >> 32 != grid || kernel == 0) return 0;
  if (assay_chosen != 0) return !undisturbed && assay_chosen - levels < ASSAY_LEVELS ? assay_errors[assay_chosen - levels] : 0;
  if (undisturbed) assay_reached[kernel + ASSAY_UNDISTURBED] = undisturbed;
  else if (!assay_reached[levels]) for (unsigned i = 0; i < ASSAY_LEVELS; ++i) assay_reached[levels + i] = 1;
#endif
  return 0;
}
ASSAY_BOTH double assay_error_at(const volatile void* at, unsigned undisturbed) {
#if defined(__CUDA_ARCH__)
  if (__isGlobal((const void*)at)) return assay_error(undisturbed);
#endif
  return 0;
}
template <class T> ASSAY_BOTH double assay_error_of(const volatile void* at, unsigned store) {
  if (assay_floats<T>::known) return assay_error_at(at, 0);
  return assay_floats<T>::doubted ? assay_error_at(at, store) : 0;
}
)cuda";

// An assignment keeps its own operator and conversions. A temporary disturbs its result when the statement ends.
constexpr const char* kStores = R"cuda(
template <class T> struct assay_referred { typedef T type; };
template <class T> struct assay_referred<T&> { typedef T type; };
template <class T> struct assay_target {
  T& ref;
  double error;
  assay_floats<T> before;
  ASSAY_BOTH const volatile void* at() const { return &reinterpret_cast<const volatile char&>(ref); }
  ASSAY_BOTH assay_target(T& target, unsigned store, bool sum) : ref(target), error(assay_error_of<T>(at(), store)) {
    if (sum && error != 0) before.read(at());
  }
  ASSAY_BOTH ~assay_target() { if (error != 0) before.disturb(at(), error); }
};
template <class T> ASSAY_BOTH assay_target<typename assay_referred<T>::type> assay_store(unsigned store, bool sum, T&& target) {
  return {target, store, sum};
}
template <class T> ASSAY_BOTH T& assay_bits(unsigned store, T& target) { return assay_error_at(&target, store), target; }
template <class T> ASSAY_BOTH void assay_note(T* at, unsigned store) { assay_error_at(at, store); }
template <class T> ASSAY_BOTH void assay_note(const T&, unsigned long store) { assay_error((unsigned)store); }
template <class T> ASSAY_BOTH T&& assay_pointer(unsigned store, T&& at) { return assay_note(at, store), static_cast<T&&>(at); }
template <class T, class V> ASSAY_BOTH T assay_value(unsigned store, T* at, V given) {
  T value = given;
  if (const double error = assay_error_of<T>(at, store)) assay_floats<T>().disturb(&value, error);
  return value;
}
)cuda";

// Another compiler may read the same header, and gets the code as it was.
constexpr const char* kFrame = R"cuda(
#ifndef ASSAY_KERNEL
#if defined(__CUDACC__)
extern "C++" {
struct __half; struct __half2; struct __nv_bfloat16; struct __nv_bfloat162;
#define ASSAY_BOTH __host__ __device__ __forceinline__
namespace {
@
}
}
#define ASSAY_KERNEL(n) assay_enter(n);
#define ASSAY_HIDDEN_STORE(n) assay_error(n);
#define ASSAY_VALUE(n, ...) assay_store(n, false, (__VA_ARGS__)).ref
#define ASSAY_SUM(n, ...) assay_store(n, true, (__VA_ARGS__)).ref
#define ASSAY_BITS(n, ...) assay_bits(n, (__VA_ARGS__))
#define ASSAY_POINTER(n, ...) assay_pointer(n, (__VA_ARGS__))
#define ASSAY_CALL(n, ...) ([](auto* assay_p, auto assay_v) { return __VA_ARGS__(assay_p, assay_value(n, assay_p, assay_v)); })
#else
#define ASSAY_KERNEL(n)
#define ASSAY_HIDDEN_STORE(n)
#define ASSAY_VALUE(n, ...) __VA_ARGS__
#define ASSAY_SUM(n, ...) __VA_ARGS__
#define ASSAY_BITS(n, ...) __VA_ARGS__
#define ASSAY_POINTER(n, ...) __VA_ARGS__
#define ASSAY_CALL(n, ...) __VA_ARGS__
#endif
#endif
)cuda";

}  // namespace

std::string DisturbingRuntime() {
  const std::string layout = fmt::format(
      "#define ASSAY_ERRORS {}\n#define ASSAY_LEVELS {}\n#define ASSAY_LAUNCHED {}\n#define ASSAY_UNDISTURBED {}\n"
      "#define ASSAY_FIRST_LEVEL {}\n",
      fmt::join(kErrors, ", "), kErrors.size(), kLaunchedSlot, kUndisturbedSlot, kFirstLevelSlot);
  return ReplaceAll(kFrame, "@", layout + kFloats + kChoice + kStores);
}

Wrapping WrappingOf(const Site& site, Slot number) {
  std::string macro = "ASSAY_" + site.mutator;
  std::ranges::transform(macro, macro.begin(), [](unsigned char c) { return std::toupper(c); });
  if (site.mutator == store_site::kKernel || site.mutator == store_site::kHiddenStore) {
    return {&site, "", fmt::format(" {}({})", macro, number)};
  }
  return {&site, fmt::format(" {}({}, ", macro, number), ")"};
}

}  // namespace assay
