// Small CUDA programs with one seeded defect each, which an ordinary run does not show. Without the defect, each is its
// own correct twin.
//
//   strict_defects                 lists the names
//   strict_defects wrong NAME...   prints "start NAME", and then "NAME passes" or "NAME fails" for each
//   strict_defects right NAME...   likewise for the twins
#include <cstring>
#include <map>
#include <string>

#include "gates/strict/support.cuh"

namespace strict {
namespace {

// Memory that nothing wrote

bool TailUnwritten(bool wrong) {
  float* out = OnCard(kCount);
  Set<<<wrong ? kCount / kThreads : kBlocks, kThreads>>>(out, kCount, 0);
  return AllOnCardAre(out, kCount, 0);
}

bool SumsInto(float* sum, bool wrong, cudaStream_t stream = nullptr) {
  const float* ones = FilledOnCard(kCount, 1);
  if (!wrong) MUST(cudaMemsetAsync(sum, 0, kBytes, stream));
  Add<<<kBlocks, kThreads, 0, stream>>>(sum, ones, kCount);
  return AllOnCardAre(sum, kCount, 1);
}

bool SumNotCleared(bool wrong) { return SumsInto(OnCard(kCount), wrong); }

bool PoolSumNotCleared(bool wrong) {
  float* sum = nullptr;
  cudaStream_t stream = NewStream();
  MUST(cudaMallocAsync(&sum, kBytes, stream));
  return SumsInto(sum, wrong, stream);
}

bool ManagedSumNotCleared(bool wrong) {
  float* sum = nullptr;
  MUST(cudaMallocManaged(&sum, kBytes));
  return SumsInto(sum, wrong);
}

bool MappedSumNotCleared(bool wrong) { return SumsInto(PhysicalMemory().Map(), wrong); }

// The pool hands out the memory of the first result again, with the right answer in it.
bool PoolKeepsLastAnswer(bool wrong) {
  const cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned,
                                    .location = {cudaMemLocationTypeDevice, 0}};
  cudaMemPool_t pool = nullptr;
  MUST(cudaMemPoolCreate(&pool, &properties));
  cudaStream_t stream = NewStream();
  float* out = nullptr;
  for (const int count : {kCount, wrong ? kCount / 2 : kCount}) {
    if (out != nullptr) MUST(cudaFreeAsync(out, stream));
    MUST(cudaMallocFromPoolAsync(&out, kBytes, pool, stream));
    Set<<<kBlocks, kThreads, 0, stream>>>(out, count, 7);
  }
  return AllOnCardAre(out, kCount, 7);
}

bool GraphScratchNotCleared(bool wrong) {
  const float* ones = FilledOnCard(kCount, 1);
  float* out = FilledOnCard(kCount, 0);
  cudaStream_t stream = NewStream();
  cudaGraphExec_t graph = Captured(stream, [&] {
    float* scratch = nullptr;
    MUST(cudaMallocAsync(&scratch, kBytes, stream));
    if (!wrong) Set<<<kBlocks, kThreads, 0, stream>>>(scratch, kCount, 0);
    Add<<<kBlocks, kThreads, 0, stream>>>(scratch, ones, kCount);
    Add<<<kBlocks, kThreads, 0, stream>>>(out, scratch, kCount);
    MUST(cudaFreeAsync(scratch, stream));
  });
  MUST(cudaGraphLaunch(graph, stream));
  return AllOnCardAre(out, kCount, 1);
}

bool ReadbackTooShort(bool wrong) {
  const float* differences = FilledOnCard(kCount, 0);
  float* host = Pinned(kCount);
  MUST(cudaMemcpy(host, differences, wrong ? kCount : kBytes, cudaMemcpyDeviceToHost));
  return AllAre(host, kCount, 0);
}

// Accesses out of bounds

bool SetsOneTooMany(float* out, bool wrong, cudaStream_t stream = nullptr) {
  Set<<<kBlocks, kThreads, 0, stream>>>(out, wrong ? kCount + 1 : kCount, 3);
  return AllOnCardAre(out, kCount, 3);
}

bool StorePastEnd(bool wrong) {
  float* out = OnCard(kCount);
  const bool passes = SetsOneTooMany(out, wrong);
  MUST(cudaFree(out));
  return passes;
}

bool PoolStorePastEnd(bool wrong) {
  float* out = nullptr;
  cudaStream_t stream = NewStream();
  MUST(cudaMallocAsync(&out, kBytes, stream));
  const bool passes = SetsOneTooMany(out, wrong, stream);
  MUST(cudaFreeAsync(out, stream));
  return passes;
}

bool PinnedStorePastEnd(bool wrong) {
  float* out = Pinned(kCount);
  const bool passes = SetsOneTooMany(out, wrong);
  MUST(cudaFreeHost(out));
  return passes;
}

bool StoreBeforeStart(bool wrong) {
  OnCard(kCount);
  float* out = OnCard(kCount);
  const int halo = wrong ? 1 : 0;
  Set<<<kBlocks, kThreads>>>(out - halo, kCount + halo, 3);
  const bool passes = AllOnCardAre(out, kCount, 3);
  MUST(cudaDeviceReset());
  return passes;
}

__global__ void CopyQuads(float4* out, const float4* in) { out[threadIdx.x] = in[threadIdx.x]; }

// What is written past the end was read past an end, and the memory is never freed.
bool VectorCopyPastEnd(bool wrong) {
  constexpr int kQuads = 25;
  const int count = wrong ? 4 * kQuads - 2 : 4 * kQuads;
  const float* in = FilledOnCard(count, 5);
  float* out = OnCard(count);
  CopyQuads<<<1, kQuads>>>(reinterpret_cast<float4*>(out), reinterpret_cast<const float4*>(in));
  return AllOnCardAre(out, count, 5);
}

__global__ void MaskedSum(float* sum, const float* in, int count, bool loads_all) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const float mask = i < count ? 1.0F : 0.0F;
  if (loads_all || i < count) atomicAdd(sum, in[i] * mask);
}

bool LoadPastEndTimesZero(bool wrong) {
  float* sum = FilledOnCard(1, 0);
  MaskedSum<<<kBlocks, kThreads>>>(sum, FilledOnCard(kCount, 1), kCount, wrong);
  return AllOnCardAre(sum, 1, kCount);
}

// Shared memory that nothing wrote

// The weights past `count` are zero, so the rest of the tile seems not to matter.
__device__ void DotOfTile(float* tile, int tile_size, float* out, int count, bool clears) {
  for (int i = static_cast<int>(threadIdx.x); i < tile_size; i += static_cast<int>(blockDim.x)) {
    if (i < count || clears) tile[i] = i < count ? 1 : 0;
  }
  __syncthreads();
  float dot = 0;
  for (int i = 0; i < tile_size; ++i) dot += tile[i] * (i < count ? 1.0F : 0.0F);
  out[blockIdx.x] = dot;
}

__global__ void DotInStaticTile(float* out, int count, bool clears) {
  __shared__ float tile[kThreads];
  DotOfTile(tile, kThreads, out, count, clears);
}

__global__ void DotInDynamicTile(float* out, int tile_size, int count, bool clears) {
  extern __shared__ float dynamic_tile[];
  DotOfTile(dynamic_tile, tile_size, out, count, clears);
}

// As in a suite, full tiles come first.
bool StaticTileNotCleared(bool wrong) {
  float* out = OnCard(4096);
  DotInStaticTile<<<4096, kThreads>>>(out, kThreads, true);
  DotInStaticTile<<<1, kThreads>>>(out, 200, !wrong);
  return AllOnCardAre(out, 1, 200);
}

bool PartialDynamicTile(int tile_size, int blocks, bool wrong) {
  const int bytes = tile_size * static_cast<int>(sizeof(float));
  float* out = OnCard(4096);
  MUST(cudaFuncSetAttribute(DotInDynamicTile, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  DotInDynamicTile<<<4096, kThreads, bytes>>>(out, tile_size, tile_size, true);
  DotInDynamicTile<<<blocks, kThreads, bytes>>>(out, tile_size, tile_size - 1, !wrong);
  return AllOnCardAre(out, blocks, static_cast<float>(tile_size - 1));
}

bool DynamicTileNotCleared(bool wrong) { return PartialDynamicTile(3000, 8, wrong); }
bool LargeTileNotCleared(bool wrong) { return PartialDynamicTile(15000, 1, wrong); }

// Missing waits

// The kernels are loaded first, since loading one waits for the card.
void WarmUp() {
  float* values = FilledOnCard(1, 0);
  Set<<<1, 1>>>(values, 1, 0);
  Add<<<1, 1>>>(values, values, 1);
  MUST(cudaDeviceSynchronize());
}

void Wait(cudaStream_t waiter, cudaStream_t awaited) {
  cudaEvent_t event = nullptr;
  MUST(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  MUST(cudaEventRecord(event, awaited));
  MUST(cudaStreamWaitEvent(waiter, event));
}

bool ConsumerSees(float expected, float* made, cudaStream_t producer, bool wrong, const auto& produce) {
  float* out = FilledOnCard(kCount, 0);
  cudaStream_t consumer = NewStream();
  WarmUp();
  produce();
  HostWork();
  if (!wrong) Wait(consumer, producer);
  Add<<<kBlocks, kThreads, 0, consumer>>>(out, made, kCount);
  return AllOnCardAre(out, kCount, expected);
}

bool NoWaitForKernel(bool wrong) {
  float* made = FilledOnCard(kCount, 0);
  cudaStream_t producer = NewStream();
  return ConsumerSees(2, made, producer, wrong, [&] { Set<<<kBlocks, kThreads, 0, producer>>>(made, kCount, 2); });
}

bool NoWaitForGraph(bool wrong) {
  float* made = FilledOnCard(kCount, 0);
  cudaStream_t producer = NewStream();
  cudaGraphExec_t graph = Captured(producer, [&] { Set<<<kBlocks, kThreads, 0, producer>>>(made, kCount, 2); });
  return ConsumerSees(2, made, producer, wrong, [&] { MUST(cudaGraphLaunch(graph, producer)); });
}

// A non-blocking stream does not wait for the default one.
bool NoWaitForDefaultStream(bool wrong) {
  float* made = FilledOnCard(kCount, 9);
  return ConsumerSees(0, made, nullptr, wrong, [&] { MUST(cudaMemsetAsync(made, 0, kBytes)); });
}

bool HostReadsEarly(bool wrong) {
  const float* result = FilledOnCard(kCount, 4);
  float* host = Pinned(kCount);
  std::memset(host, 0, kBytes);
  cudaStream_t stream = NewStream();
  MUST(cudaMemcpyAsync(host, result, kBytes, cudaMemcpyDeviceToHost, stream));
  HostWork();
  if (!wrong) MUST(cudaStreamSynchronize(stream));
  return AllAre(host, kCount, 4);
}

bool StagingReusedEarly(bool wrong) {
  float* staging = Pinned(kCount);
  float* uploads[] = {OnCard(kCount), OnCard(kCount)};
  cudaStream_t stream = NewStream();
  for (int chunk = 0; chunk < 2; ++chunk) {
    std::fill_n(staging, kCount, chunk);
    MUST(cudaMemcpyAsync(uploads[chunk], staging, kBytes, cudaMemcpyHostToDevice, stream));
    HostWork();
    if (!wrong) MUST(cudaStreamSynchronize(stream));
  }
  return AllOnCardAre(uploads[0], kCount, 0) && AllOnCardAre(uploads[1], kCount, 1);
}

const std::map<std::string, bool (*)(bool wrong)> kCases = {
    {"fill_tail_unwritten", TailUnwritten},
    {"fill_sum", SumNotCleared},
    {"fill_pool_sum", PoolSumNotCleared},
    {"fill_managed_sum", ManagedSumNotCleared},
    {"fill_virtual_memory_sum", MappedSumNotCleared},
    {"fill_pool_keeps_last_answer", PoolKeepsLastAnswer},
    {"fill_graph_scratch", GraphScratchNotCleared},
    {"fill_readback_too_short", ReadbackTooShort},
    {"guard_store_past_end", StorePastEnd},
    {"guard_pool_store_past_end", PoolStorePastEnd},
    {"guard_pinned_store_past_end", PinnedStorePastEnd},
    {"guard_store_before_start", StoreBeforeStart},
    {"guard_vector_copy_past_end", VectorCopyPastEnd},
    {"guard_load_times_zero", LoadPastEndTimesZero},
    {"shared_static_tile", StaticTileNotCleared},
    {"shared_dynamic_tile", DynamicTileNotCleared},
    {"shared_large_tile", LargeTileNotCleared},
    {"delay_no_wait_for_kernel", NoWaitForKernel},
    {"delay_no_wait_for_graph", NoWaitForGraph},
    {"delay_no_wait_for_default_stream", NoWaitForDefaultStream},
    {"delay_host_reads_early", HostReadsEarly},
    {"delay_staging_reused_early", StagingReusedEarly},
};

}  // namespace
}  // namespace strict

int main(int argc, char** argv) {
  if (argc == 1) {
    for (const auto& item : strict::kCases) std::puts(item.first.c_str());
  }
  bool all_pass = true;
  for (int i = 2; i < argc; ++i) {
    std::printf("start %s\n", argv[i]);
    std::fflush(stdout);
    const bool passes = strict::kCases.at(argv[i])(std::string(argv[1]) == "wrong");
    std::printf("%s %s\n", argv[i], passes ? "passes" : "fails");
    std::fflush(stdout);
    all_pass = all_pass && passes;
  }
  return all_pass ? 0 : 1;
}
