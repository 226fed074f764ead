// CUDA kernels whose test has a known tolerance for each, and what `assay mutate --sensitivity` must say of them. The
// gate generated_graph runs them on a card, and the gate sensitivity runs them on the CPU with ON_CPU defined.
#pragma once

#include "gates/harness/generated.h"
#include "records/sensitivity.h"

namespace assay::test {

inline constexpr const char* kStoreHeader = R"(#pragma once
template <class T> __device__ void Put(T& to, T value) { to = value; }
)";

inline constexpr const char* kKnownKernels = R"(#include <cstdio>
#include <cstring>
#include "put.cuh"
#ifndef ON_CPU
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#define LAUNCH(kernel, out) kernel<<<1, 4>>>(out)
__global__ void Halves(__half2* out) { out[threadIdx.x] = __floats2half2_rn(2, 2); }
__global__ void Brains(__nv_bfloat16* out) { Put(out[threadIdx.x], __float2bfloat16(2)); }
#endif
__global__ void Unchecked(float* out) { Put(out[threadIdx.x], 2.F); }
__global__ void Loose(float* out) {
  __shared__ float staged[4];
  float *near = staged + threadIdx.x, own[1];
  *near = 2;
  for (int i = 0; i < 99; ++i) Put(own[0], *near), Put(*near, own[0]);
  Put(out[threadIdx.x], *near);
}
template <class T> __global__ void Tight(T* out) { out[threadIdx.x] = 2; }
__global__ void Exact(float4* out) { out[threadIdx.x] = {2, 2, 2, 2}; }
__global__ void Atomic(float* out) { atomicAdd(out, 0.5F); }
__global__ void Sum(float* out) { for (int i = 0; i < 64; ++i) out[threadIdx.x] += 1.F / 32; }
__global__ void Masked(float* out) { out[threadIdx.x] = threadIdx.x == 1 ? -__builtin_huge_valf() : 2; }
__global__ void Counts(int* out) { out[threadIdx.x] = 2; atomicAdd(out + 4, 1); }
__global__ void Packed(float* out) {
  out[4 + threadIdx.x] = 2;
  *reinterpret_cast<unsigned*>(out + threadIdx.x) = 0x40000000;
}
__global__ void Copied(float* out) { const float two = 2; memcpy(out + threadIdx.x, &two, 4); }
#define SET(to) to = 2
__global__ void ByMacro(float* out) { SET(out[threadIdx.x]); }
__global__ void Idle(float* out) { *out = 2; }

union Results { float floats[16]; double doubles[8]; int ints[16]; unsigned short shorts[32]; } got;
void* memory;
#define RUN(kernel, type) \
  cudaMemset(memory, 0, 64); LAUNCH(kernel, (type*)memory); cudaMemcpy(&got, memory, 64, cudaMemcpyDeviceToHost)
#define CHECK(holds) if (!(holds)) return printf("FAIL %s\n", #holds), 1
bool Near(double value, double tolerance) { return value > 2 * (1 - tolerance) && value < 2 * (1 + tolerance); }
int main() {
  CHECK(cudaMalloc(&memory, 64) == cudaSuccess);
  RUN(Unchecked, float);
  RUN(Loose, float); CHECK(Near(got.floats[3], 0.03));
  RUN(Tight<double>, double); CHECK(Near(got.doubles[3], 3e-5));
  RUN(Tight<int>, int); CHECK(got.ints[3] == 2);
  RUN(Exact, float4); CHECK(got.floats[15] == 2);
  RUN(Atomic, float); CHECK(Near(got.floats[0], 3e-3));
  RUN(Sum, float); CHECK(Near(got.floats[0], 3e-3));
  RUN(Masked, float); CHECK(Near(got.floats[0], 0.3) && got.floats[1] == -__builtin_huge_valf());
  RUN(Counts, int); CHECK(got.ints[0] == 2 && got.ints[4] == 4);
  RUN(Packed, float); CHECK(got.floats[4] == 2);
  RUN(Copied, float);
  RUN(ByMacro, float);
#ifndef ON_CPU
  RUN(Halves, __half2); CHECK(Near(__half2float(__ushort_as_half(got.shorts[7])), 3e-3));
  RUN(Brains, __nv_bfloat16); CHECK(Near(__bfloat162float(__ushort_as_bfloat16(got.shorts[3])), 0.03));
#endif
}
)";

using Findings = std::map<std::string, std::string>;  // By kernel.

inline Findings KnownFindings() {
  return {{"Halves", "misses 0.1%, catches 1%"},
          {"Brains", "misses 1%, catches 10%"},
          {"Unchecked", "passes with zeros"},
          {"Loose", "misses 1%, catches 10%"},
          {"Tight", "misses 0.001%, catches 0.01%"},
          {"Exact", "catches 0.0001%"},
          {"Atomic", "misses 0.1%, catches 1%"},
          {"Sum", "misses 0.1%, catches 1%"},
          {"Masked", "misses 10%, catches zeros"},
          {"Counts", "no store of a floating-point value to global memory was seen"},
          {"Packed", "what it stores at k.cu:27 cannot be disturbed"},
          {"Copied", "what it stores at k.cu:29 cannot be disturbed"},
          {"ByMacro", "what it stores at k.cu:31 cannot be disturbed"},
          {"Idle", "no gate launches it"}};
}

inline Findings FindingsOf(const Ran& ran) {
  Findings findings;
  for (const records::KernelSensitivity& kernel : ran.All<records::KernelSensitivity>()) {
    findings[kernel.kernel] = kernel.reason.empty() ? kernel.summary : kernel.reason;
  }
  return findings;
}

inline void WriteKnownKernels(const Project& project) {
  project.Write("k.cu", kKnownKernels);
  project.Write("put.cuh", kStoreHeader);
  project.Write("build/compile_commands.json",
                fmt::format(R"([{{"directory": "{}", "file": "k.cu", "command": "nvcc -arch=sm_90 -c k.cu"}}])",
                            project.root().string()));
}

// $OUTSIDE/plan without libclang, which a host with a card may lack. Brackets mark the text that each site covers.
inline void WriteKnownPlan(const Project& project) {
  const std::map<std::string, std::vector<std::pair<std::string, std::string>>> stores = {
      {"put.cuh", {{"value", "«to» = value"}}},
      {"k.cu",
       {{"value", "«out[threadIdx.x]» = __floats2"},
        {"value", "«*near» = 2"},
        {"value", "T* out) { «out[threadIdx.x]»"},
        {"value", "«out[threadIdx.x]» = {"},
        {"call", "«atomicAdd»(out, 0"},
        {"sum", "«out[threadIdx.x]» +="},
        {"value", "«out[threadIdx.x]» = threadIdx"},
        {"call", "«atomicAdd»(out + 4"},
        {"value", "«out[4 + threadIdx.x]»"},
        {"bits", "«*reinterpret_cast<unsigned*>(out + threadIdx.x)»"},
        {"pointer", "memcpy(«out + threadIdx.x»"},
        {"hidden_store", "«{» SET"}}}};
  std::string plan;
  for (const auto& [file, marked] : stores) {
    const std::string text = project.Read(file);
    Strings sites;
    const auto add = [&, &path = file](const std::string& kind, std::size_t begin, std::size_t size) {
      const auto at = static_cast<std::int64_t>(begin);
      const std::int64_t line = 1 + std::count(text.begin(), text.begin() + at, '\n');
      sites.push_back(records::Write(MutantSite{fmt::format("{}-{}", kind, at), path, line, at,
                                                at + static_cast<std::int64_t>(size), kind, "", Form::kValue,
                                                fmt::format(":{}", line), true}));
    };
    for (std::size_t at = 0; (at = text.find("__global__", at)) != std::string::npos; ++at) {
      add("kernel", text.find('{', at), 1);
    }
    for (const auto& [kind, context] : marked) {
      const std::string opened = ReplaceAll(context, "«", "");
      const std::size_t skipped = context.find("«");
      add(kind, text.find(ReplaceAll(opened, "»", "")) + skipped, opened.find("»") - skipped);
    }
    plan +=
        records::Write(records::MutantSource{file, Sha256(text), std::ssize(sites)}) + "\n" + Join(sites, "\n") + "\n";
  }
  project.Write(project.outside() / "plan", plan);
}

}  // namespace assay::test
