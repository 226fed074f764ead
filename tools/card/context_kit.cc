#include "tools/card/context_kit.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <map>

#include "tools/card/shared_state.h"
#include "tools/card/strict.h"

namespace card {
namespace {

constexpr const char* kOwnKernels =
#include "own_kernels.inc"
    ;

// It has its own lock, since making a kit may wait for the card.
struct Kits {
  std::mutex mutex;
  std::map<unsigned long long, ContextKit*> by_id;  // A context that is reset keeps its handle, but not its id.
};

void Launch(Function function, unsigned blocks, unsigned threads, unsigned shared_bytes, Stream stream,
            auto... arguments) {
  void* parameters[] = {&arguments...};
  DRIVER(cuLaunchKernel)(function, blocks, 1, 1, threads, 1, 1, shared_bytes, stream, parameters, nullptr);
}

}  // namespace

ContextKit* ContextKit::Current() {
  unsigned long long id = 0;
  const Result named = DRIVER(cuCtxGetId)(nullptr, &id);
  if (named == kNotSupported) {
    EndStrictness(Entry::kCannotBeStrict, "the driver is older than CUDA 12");
  }
  if (named != kSuccess) {
    return nullptr;
  }
  auto& kits = The<Kits>();
  const std::scoped_lock lock(kits.mutex);
  const auto [entry, is_new] = kits.by_id.try_emplace(id);
  if (!is_new) {
    return entry->second;
  }
  auto* kit = new ContextKit();
  if (const Result made = kit->Make(); made != kSuccess) {
    EndStrictness(Entry::kCannotBeStrict,
                  "assay's own kernels could not be loaded: CUDA error " + std::to_string(made));
    return nullptr;
  }
  return entry->second = kit;
}

Result ContextKit::Make() {
  constexpr int kMultiprocessorCount = 16;
  constexpr int kMostSharedBytes = 97;
  constexpr int kMostDynamicSharedBytes = 8;
  constexpr unsigned kNonBlocking = 1;
  constexpr unsigned kMapped = 2;
  const BesideCaptures beside;
  const auto page_bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  report_ = static_cast<std::uint64_t*>(std::aligned_alloc(page_bytes, page_bytes));
  *report_ = 0;
  device_ = CurrentDevice();

  Result first_error = kSuccess;
  const auto step = [&](const auto& function, auto... arguments) {
    if (first_error == kSuccess) {
      first_error = function(arguments...);
    }
  };
  Module module = nullptr;
  step(DRIVER(cuCtxGetCurrent), &context_);
  step(DRIVER(cuDeviceGetAttribute), &multiprocessors_, kMultiprocessorCount, device_);
  step(DRIVER(cuDeviceGetAttribute), &most_shared_bytes_, kMostSharedBytes, device_);
  step(DRIVER(cuStreamCreate), &stream_, kNonBlocking);
  step(DRIVER(cuModuleLoadData), &module, kOwnKernels);
  step(DRIVER(cuModuleGetFunction), &delay_, module, "assay_delay");
  step(DRIVER(cuModuleGetFunction), &dirty_shared_, module, "assay_dirty_shared");
  step(DRIVER(cuModuleGetFunction), &guards_, module, "assay_guards");
  step(DRIVER(cuModuleGetFunction), &fill_, module, kFillingKernel);
  step(DRIVER(cuFuncSetAttribute), dirty_shared_, kMostDynamicSharedBytes, most_shared_bytes_);
  step(DRIVER(cuMemHostRegister_v2), report_, page_bytes, kMapped);
  step(DRIVER(cuMemHostGetDevicePointer_v2), &report_on_card_, report_, 0U);
  report_id_ = ReportId();
  return first_error;
}

unsigned long long ContextKit::ReportId() const {
  unsigned long long id = 0;
  PointerAttribute attribute = kBufferId;
  void* value = &id;
  DRIVER(cuPointerGetAttributes)(1, &attribute, &value, report_on_card_);
  return id;
}

bool ContextKit::IsAlive() const { return report_id_ != 0 && ReportId() == report_id_; }

void ContextKit::Delay(std::uint64_t nanoseconds, Stream stream) const { Launch(delay_, 1, 1, 0, stream, nanoseconds); }

// Blocks of the size of the next kernel's can start wherever those can, even beside a kernel that waits for them.
void ContextKit::DirtySharedMemory(std::size_t bytes, Stream stream) const {
  constexpr int kThreads = 64;
  constexpr std::size_t kStoreBytes = 16;
  const std::size_t rounded = (bytes + kStoreBytes - 1) / kStoreBytes * kStoreBytes;
  const auto block_bytes = static_cast<unsigned>(std::min<std::size_t>(rounded, most_shared_bytes_));
  int blocks = 1;
  DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor)(&blocks, dirty_shared_, kThreads, block_bytes);
  Launch(dirty_shared_, blocks * multiprocessors_, kThreads, block_bytes, stream, block_bytes);
}

// The driver takes no memset node for memory that the graph already frees.
GraphNode ContextKit::AddFilling(Graph graph, GraphNode after, Address start, std::size_t bytes) const {
  constexpr unsigned kThreads = 512;
  Address end = start + bytes;
  void* parameters[] = {&start, &end};
  const KernelNode launch{fill_, {static_cast<unsigned>(multiprocessors_), 1, 1}, {kThreads, 1, 1}, 0, parameters};
  GraphNode added = nullptr;
  return DRIVER(cuGraphAddKernelNode)(&added, graph, &after, 1, &launch) == kSuccess ? added : nullptr;
}

void ContextKit::RunGuards(Address start, std::size_t bytes, std::uint32_t pattern, std::uint32_t expected,
                           Address report, std::uint64_t note, Stream stream) const {
  constexpr unsigned kThreads = 256;
  Launch(guards_, 2 * kGuardBytes / kThreads, kThreads, 0, stream, start, bytes, pattern, expected, report, note);
}

void ContextKit::WriteGuards(Address start, std::size_t bytes, std::uint32_t pattern, Stream stream) const {
  RunGuards(start, bytes, pattern, 0, 0, 0, stream);
}

void ContextKit::CheckGuards(Address start, std::size_t bytes, std::uint32_t pattern, std::uint64_t note,
                             Stream stream) const {
  RunGuards(start, bytes, 0, pattern, report_on_card_, note, stream);
}

ContextKit::BrokenGuard ContextKit::TakeBrokenGuard() {
  const std::atomic_ref report(*report_);
  const std::uint64_t word = report.load() == 0 ? 0 : report.exchange(0);
  return {word >> 1, (word & 1) != 0};
}

}  // namespace card
