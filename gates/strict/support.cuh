// What the programs of this folder share. Each is a list of small cases, of which a command line names some.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace strict {

inline void Must(int status, int line) {
  if (status != 0) {
    std::printf("CUDA error %d at line %d\n", status, line);
    std::exit(2);
  }
}
#define MUST(call) strict::Must(static_cast<int>(call), __LINE__)

inline void* FindDriverFunction(const char* name) {
  void* function = nullptr;
  MUST(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault));
  return function;
}
#define CU(name) reinterpret_cast<decltype(&name)>(strict::FindDriverFunction(#name))

template <class T = float>
T* OnCard(int count) {
  T* values = nullptr;
  MUST(cudaMalloc(&values, count * sizeof(T)));
  return values;
}

inline float* Pinned(int count) {
  float* values = nullptr;
  MUST(cudaMallocHost(&values, count * sizeof(float)));
  return values;
}

inline float* FilledOnCard(int count, float value) {
  float* values = OnCard(count);
  MUST(cudaMemcpy(values, std::vector<float>(count, value).data(), count * sizeof(float), cudaMemcpyDefault));
  MUST(cudaDeviceSynchronize());
  return values;
}

inline cudaStream_t NewStream() {
  cudaStream_t stream = nullptr;
  MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

inline bool AllAre(const float* values, int count, float expected) {
  return std::all_of(values, values + count, [&](float value) { return value == expected; });
}

inline bool AllOnCardAre(const float* values, int count, float expected) {
  std::vector<float> copy(count);
  MUST(cudaDeviceSynchronize());
  MUST(cudaMemcpy(copy.data(), values, count * sizeof(float), cudaMemcpyDefault));
  return AllAre(copy.data(), count, expected);
}

// The host does something else for a moment. On an idle card, that is what hides a missing wait.
inline void HostWork() {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (std::chrono::steady_clock::now() < end) {
  }
}

inline cudaGraphExec_t Captured(cudaStream_t stream, const auto& work) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t exec = nullptr;
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work();
  MUST(cudaStreamEndCapture(stream, &graph));
  MUST(cudaGraphInstantiate(&exec, graph));
  MUST(cudaGraphUpload(exec, stream));
  MUST(cudaStreamSynchronize(stream));
  return exec;
}

// Physical memory of the virtual-memory calls, and addresses for it.
class PhysicalMemory {
 public:
  PhysicalMemory() {
    MUST(cudaFree(nullptr));
    const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = kCard};
    MUST(CU(cuMemGetAllocationGranularity)(&bytes_, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    MUST(CU(cuMemCreate)(&handle_, bytes_, &properties, 0));
  }

  float* Map() const {
    CUdeviceptr address = 0;
    const CUmemAccessDesc access{kCard, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    MUST(CU(cuMemAddressReserve)(&address, bytes_, 0, 0, 0));
    MUST(CU(cuMemMap)(address, bytes_, 0, handle_, 0));
    MUST(CU(cuMemSetAccess)(address, bytes_, &access, 1));
    return reinterpret_cast<float*>(address);
  }

 private:
  static constexpr CUmemLocation kCard{CU_MEM_LOCATION_TYPE_DEVICE, 0};
  std::size_t bytes_ = 0;
  CUmemGenericAllocationHandle handle_ = 0;
};

static __global__ void Set(float* out, int count, float value) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) out[i] = value;
}

static __global__ void Add(float* sum, const float* in, int count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) sum[i] += in[i];
}

inline constexpr int kCount = 1000, kThreads = 256, kBlocks = 4;
inline constexpr std::size_t kBytes = kCount * sizeof(float);

}  // namespace strict
