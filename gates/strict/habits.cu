// Correct programs that use CUDA in the ways that a strict run could upset. It runs them all, and prints "NAME passes"
// or "NAME fails" for each.
#include <cooperative_groups.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "gates/strict/support.cuh"

namespace strict {
namespace {

__global__ void OnlyCaptured(float* out) { *out = -1; }
__global__ void SwitchedOff(float* out) { *out = -1; }
__global__ void InGraph(float* out) { *out += 1; }
__global__ void InUpdatedGraph(float* out) { *out += 10; }

// The gate checks which of these kernels count, and how often.
bool GraphsKeepTheirShape() {
  float* out = FilledOnCard(1, 0);
  cudaStream_t stream = NewStream();
  Captured(stream, [&] { OnlyCaptured<<<1, 1, 0, stream>>>(out); });
  const auto capture = [&](void (*second)(float*)) {
    cudaGraph_t graph = nullptr;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    SwitchedOff<<<1, 1, 0, stream>>>(out);
    second<<<1, 1, 16, stream>>>(out);
    MUST(cudaStreamEndCapture(stream, &graph));
    return graph;
  };
  cudaGraph_t graph = capture(InGraph);
  std::size_t count = 0;
  std::size_t roots = 1;
  cudaGraphNode_t first = nullptr;
  cudaGraphExec_t exec = nullptr;
  MUST(cudaGraphInstantiate(&exec, graph));
  MUST(cudaGraphGetNodes(graph, nullptr, &count));
  MUST(cudaGraphGetRootNodes(graph, &first, &roots));
  MUST(cudaGraphNodeSetEnabled(exec, first, 0));
  for (int i = 0; i < 3; ++i) MUST(cudaGraphLaunch(exec, stream));
  cudaGraphExecUpdateResultInfo outcome{};
  MUST(cudaGraphExecUpdate(exec, capture(InUpdatedGraph), &outcome));
  MUST(cudaGraphLaunch(exec, stream));
  return count == 2 && AllOnCardAre(out, 1, 13);
}

bool AllocatesDuringACapture() {
  float* out = FilledOnCard(kCount, 0);
  float* spare = OnCard(kCount);
  cudaStream_t stream = NewStream();
  cudaGraphExec_t graph = Captured(stream, [&] {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    MUST(cudaThreadExchangeStreamCaptureMode(&mode));
    float* scratch = OnCard(kCount);
    MUST(cudaFree(spare));
    MUST(cudaThreadExchangeStreamCaptureMode(&mode));
    Set<<<kBlocks, kThreads, 0, stream>>>(scratch, kCount, 2);
    Add<<<kBlocks, kThreads, 0, stream>>>(out, scratch, kCount);
  });
  MUST(cudaGraphLaunch(graph, stream));
  return AllOnCardAre(out, kCount, 2);
}

bool KnowsItsBounds() {
  float* values = OnCard(kCount);
  const auto address = reinterpret_cast<CUdeviceptr>(values);
  CUdeviceptr start = 0;
  std::size_t bytes = 0;
  MUST(CU(cuMemGetAddressRange)(&start, &bytes, address + 40));
  const bool refuses_a_part = cudaFree(values + 1) != cudaSuccess;
  cudaGetLastError();
  MUST(cudaFree(values));
  const bool is_page_aligned = reinterpret_cast<std::uintptr_t>(Pinned(1 << 20)) % 4096 == 0;
  return start == address && bytes == kBytes && address % 256 == 0 && refuses_a_part && is_page_aligned;
}

bool MapsMemoryTwice() {
  const PhysicalMemory memory;
  Set<<<kBlocks, kThreads>>>(memory.Map(), kCount, 6);
  MUST(cudaDeviceSynchronize());
  return AllOnCardAre(memory.Map(), kCount, 6);
}

__global__ void AwaitFlag(volatile int* flag) {
  extern __shared__ int held[];
  held[0] = 0;
  while (*flag == 0) {
  }
}

__global__ void RaiseFlag(volatile int* flag) {
  __shared__ volatile int one;
  one = 1;
  *flag = one;
}

// The first kernel holds shared memory on every multiprocessor until the second has run.
bool KernelsWaitForEachOther() {
  int multiprocessors = 0;
  MUST(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  int* flag = OnCard<int>(1);
  cudaStream_t waiter = NewStream();
  cudaStream_t raiser = NewStream();
  RaiseFlag<<<1, 1>>>(flag);
  MUST(cudaMemset(flag, 0, sizeof(int)));
  MUST(cudaDeviceSynchronize());
  AwaitFlag<<<multiprocessors, 1, 8192, waiter>>>(flag);
  RaiseFlag<<<1, 1, 0, raiser>>>(flag);
  return cudaDeviceSynchronize() == cudaSuccess;
}

__global__ void CountBlocks(float* out) {
  if (blockIdx.x == 0) *out = 0;
  cooperative_groups::this_grid().sync();
  atomicAdd(out, 1);
}

bool LaunchesCooperatively() {
  float* out = OnCard(1);
  void* arguments[] = {&out};
  MUST(cudaLaunchCooperativeKernel(CountBlocks, 8, 1, arguments));
  return AllOnCardAre(out, 1, 8);
}

bool WorksInThreads() {
  float* out = FilledOnCard(kCount, 0);
  const auto work = [out](int part) {
    for (int round = 0; round < 50; ++round) {
      float* scratch = nullptr;
      MUST(cudaMallocAsync(&scratch, sizeof(float), cudaStreamPerThread));
      Set<<<1, 1, 0, cudaStreamPerThread>>>(scratch, 1, 1);
      Add<<<1, 1, 0, cudaStreamPerThread>>>(out + part, scratch, 1);
      MUST(cudaFreeAsync(scratch, cudaStreamPerThread));
      MUST(cudaFree(OnCard(part + 1)));
    }
    MUST(cudaStreamSynchronize(cudaStreamPerThread));
  };
  std::vector<std::thread> threads;
  for (int part = 0; part < 4; ++part) threads.emplace_back(work, part);
  for (std::thread& thread : threads) thread.join();
  return AllOnCardAre(out, 4, 50);
}

bool GoesOnAfterAReset() {
  FilledOnCard(kCount, 1);
  Pinned(kCount);
  MUST(cudaDeviceReset());
  float* out = OnCard(kCount);
  Set<<<kBlocks, kThreads>>>(out, kCount, 2);
  return AllOnCardAre(out, kCount, 2);
}

// It forks, so it comes before any other use of CUDA.
bool SharesMemoryWithAChild() {
  int ends[2];
  cudaIpcMemHandle_t handle{};
  MUST(pipe(ends));
  const pid_t child = fork();
  if (child == 0) {
    void* shared = nullptr;
    MUST(read(ends[0], &handle, sizeof handle) != sizeof handle);
    MUST(cudaIpcOpenMemHandle(&shared, handle, cudaIpcMemLazyEnablePeerAccess));
    Set<<<kBlocks, kThreads>>>(static_cast<float*>(shared), kCount, 8);
    MUST(cudaDeviceSynchronize());
    MUST(cudaIpcCloseMemHandle(shared));
    _exit(0);
  }
  float* values = FilledOnCard(kCount, 0);
  MUST(cudaIpcGetMemHandle(&handle, values));
  MUST(write(ends[1], &handle, sizeof handle) != sizeof handle);
  int status = 0;
  waitpid(child, &status, 0);
  return status == 0 && AllOnCardAre(values, kCount, 8);
}

constexpr std::pair<const char*, bool (*)()> kHabits[] = {
    {"shares_memory_with_a_child", SharesMemoryWithAChild},
    {"graphs_keep_their_shape", GraphsKeepTheirShape},
    {"allocates_during_a_capture", AllocatesDuringACapture},
    {"knows_its_bounds", KnowsItsBounds},
    {"maps_memory_twice", MapsMemoryTwice},
    {"launches_cooperatively", LaunchesCooperatively},
    {"works_in_threads", WorksInThreads},
    {"kernels_wait_for_each_other", KernelsWaitForEachOther},
    {"goes_on_after_a_reset", GoesOnAfterAReset},
};

}  // namespace
}  // namespace strict

int main() {
  bool all_pass = true;
  for (const auto& [name, habit] : strict::kHabits) {
    const bool passes = habit();
    std::printf("%s %s\n", name, passes ? "passes" : "fails");
    std::fflush(stdout);
    all_pass = all_pass && passes;
  }
  return all_pass ? 0 : 1;
}
