#include "tools/card/allocations.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>

#include "tools/card/guards.h"
#include "tools/card/shared_state.h"
#include "tools/card/strict.h"

namespace card {
namespace {

constexpr unsigned char kFilling = 0xff;  // A NaN in every floating-point type, and -1 in an integer.
// Filling makes managed memory resident, and a program may ask for more of it than there is.
constexpr std::size_t kMostManagedToFill = std::size_t{1} << 30;

struct Allocation {
  AllocationFacts facts;
  bool is_strict = false;  // It has room for guards.
  Guards guards;
};

struct Tables {
  std::map<Address, Allocation> live;  // By the address that the program knows.
  std::size_t device_bytes = 0;
  JournalNumber peak = AddEntry(Entry::kPeakBytes, 0);
};

std::atomic<int> captures = 0;

Site SiteOf(Condition condition, const AllocationFacts& facts) {
  return {condition, Mix(static_cast<std::uint64_t>(facts.memory), facts.bytes)};
}

void DescribeSite(Condition condition, const AllocationFacts& facts, const Kernel* near) {
  if (const Site site = SiteOf(condition, facts); site.WantsDescription(near)) {
    site.Describe(facts.Text(), near);
  }
}

bool IsDisturbed(Condition condition, const AllocationFacts& facts) {
  DescribeSite(condition, facts, nullptr);
  return SiteOf(condition, facts).is_disturbed();
}

void Fill(Address start, const AllocationFacts& facts, Stream stream) {
  const bool is_too_large = facts.memory == Memory::kManaged && facts.bytes > kMostManagedToFill;
  if (is_too_large || !IsDisturbed(Condition::kFill, facts)) {
    return;
  }
  if (facts.memory == Memory::kPinned) {
    std::memset(reinterpret_cast<void*>(start), kFilling, facts.bytes);
  } else {
    DRIVER(cuMemsetD8Async)(start, kFilling, facts.bytes, stream);
  }
}

// A pool may lie on another card, which our kernels could not reach.
bool IsOnDevice(Address address, int device) {
  int ordinal = -1;
  PointerAttribute attribute = kDeviceOrdinal;
  void* value = &ordinal;
  DRIVER(cuPointerGetAttributes)(1, &attribute, &value, address);
  return ordinal == device;
}

// Waits for the program's work on the card, as the driver does before it frees memory.
void CheckNow(ContextKit& kit, const std::vector<Allocation>& allocations) {
  if (!kit.IsAlive() || DRIVER(cuCtxPushCurrent_v2)(kit.context()) != kSuccess) {
    return;
  }
  const BesideCaptures beside;
  if (captures == 0) {
    DRIVER(cuCtxSynchronize)();
  }
  ReportBrokenGuards();
  for (const Allocation& allocation : allocations) {
    CheckGuards(allocation.guards, allocation.facts, kit.stream());
  }
  DRIVER(cuStreamSynchronize)(kit.stream());
  Context popped = nullptr;
  DRIVER(cuCtxPopCurrent_v2)(&popped);
  ReportBrokenGuards();
}

// A check uses the guards up.
std::vector<Allocation> TakeGuarded(const ContextKit& kit) {
  const auto lock = LockTables();
  std::vector<Allocation> guarded;
  for (auto& [address, allocation] : The<Tables>().live) {
    if (allocation.guards.kit == &kit) {
      guarded.push_back(allocation);
      allocation.guards = {};
    }
  }
  return guarded;
}

// Even a context that holds nothing may have checks of freed memory in its streams.
void CheckAllOf(const std::function<bool(const ContextKit&)>& is_wanted) {
  for (ContextKit* kit : KitsWithGuards()) {
    if (is_wanted(*kit)) {
      CheckNow(*kit, TakeGuarded(*kit));
    }
  }
  ReportBrokenGuards();
}

// The handlers that end CUDA were registered earlier, and so run later.
void CheckAtExit() {
  static const pid_t kOwner = getpid();
  [[maybe_unused]] static const int kOnce = std::atexit([] {
    if (getpid() == kOwner) {
      CheckAllOf([](const ContextKit&) { return true; });
    }
  });
}

Guards Disturb(ContextKit& kit, Address start, const AllocationFacts& facts, Stream stream) {
  if (stream != nullptr && !IsOnDevice(start, kit.device())) {
    return {};
  }
  const BesideCaptures beside;
  Stream queue = stream != nullptr ? stream : kit.stream();
  Fill(start, facts, queue);
  const Guards guards = IsDisturbed(Condition::kGuards, facts) ? WriteGuards(kit, start, facts, queue) : Guards();
  if (stream == nullptr) {
    DRIVER(cuStreamSynchronize)(queue);
  }
  CheckAtExit();
  return guards;
}

void Keep(Address address, Allocation allocation) {
  const auto lock = LockTables();
  allocation.facts.test = &CurrentTest();
  The<Tables>().live[address] = allocation;
  if (allocation.facts.memory != Memory::kPinned) {
    CountAllocated(allocation.facts.bytes);
  }
}

Allocation Forget(Address address) {
  const auto lock = LockTables();
  auto& tables = The<Tables>();
  const auto entry = tables.live.extract(address);
  if (entry.empty()) {
    return {};
  }
  if (entry.mapped().facts.memory != Memory::kPinned) {
    tables.device_bytes -= entry.mapped().facts.bytes;
  }
  return entry.mapped();
}

// Under LockTables. The end of an allocation counts as a part of it.
std::pair<const Address, Allocation>* Holding(Address address) {
  auto& live = The<Tables>().live;
  auto after = live.upper_bound(address);
  if (after == live.begin()) {
    return nullptr;
  }
  auto& entry = *--after;
  return address - entry.first <= entry.second.facts.bytes ? &entry : nullptr;
}

void NotePassed(AllocationFacts& facts, const Kernel* kernel) {
  const auto place =
      std::ranges::find_if(facts.kernels, [&](const Kernel* noted) { return noted == nullptr || noted == kernel; });
  if (place == facts.kernels.end() || *place == kernel) {
    return;
  }
  *place = kernel;
  DescribeSite(Condition::kFill, facts, kernel);
  DescribeSite(Condition::kGuards, facts, kernel);
}

}  // namespace

Result Allocate(Memory memory, Address* address, std::size_t bytes, Stream stream, const AllocateCall& allocate) {
  const bool is_sound = address != nullptr && bytes > 0 && bytes < SIZE_MAX / 2;
  if (!is_sound) {
    return allocate(address, bytes);
  }
  Allocation allocation{{memory, bytes}};
  ContextKit* kit = IsStrict() ? ContextKit::Current() : nullptr;
  if (kit != nullptr && allocate(address, bytes + 2 * kGuardBytes) == kSuccess) {
    *address += kGuardBytes;
    allocation.is_strict = true;
    allocation.guards = Disturb(*kit, *address, allocation.facts, stream);
  } else if (const Result result = allocate(address, bytes); result != kSuccess) {
    return result;
  }
  Keep(*address, allocation);
  return kSuccess;
}

Result Free(Address address, Stream stream, const FreeCall& free) {
  Allocation allocation = Forget(address);
  ContextKit* kit = allocation.guards.kit;
  if (kit != nullptr && IsStrict()) {
    if (stream == nullptr) {
      CheckNow(*kit, {allocation});
    } else if (kit == ContextKit::Current() && !IsCapturing(stream)) {
      CheckGuards(allocation.guards, allocation.facts, stream);
      ReportBrokenGuards();
    }
  }
  const Result result = free(allocation.is_strict ? address - kGuardBytes : address);
  if (result != kSuccess && allocation.facts.bytes > 0) {  // The program may try again.
    allocation.guards = {};
    Keep(address, allocation);
  }
  return result;
}

void FillWithoutGuards(Address address, std::size_t bytes) {
  const ContextKit* kit = IsStrict() ? ContextKit::Current() : nullptr;
  if (kit != nullptr) {
    const BesideCaptures beside;
    Fill(address, {Memory::kDevice, bytes}, kit->stream());
    DRIVER(cuStreamSynchronize)(kit->stream());
  }
}

bool FillsInGraph(std::size_t bytes) { return IsStrict() && IsDisturbed(Condition::kFill, {Memory::kDevice, bytes}); }

void CountAllocated(std::size_t bytes) {
  const auto lock = LockTables();
  auto& tables = The<Tables>();
  tables.device_bytes += bytes;
  if (tables.device_bytes > tables.peak.value()) {
    tables.peak.Set(tables.device_bytes);
  }
}

// A pointer may be a member of a parameter, so every word is tried.
void NoteParameters(const KernelHandle& handle, void** parameters) {
  const std::vector<std::size_t>& sizes = LayoutOf(handle).parameter_bytes;
  const auto lock = LockTables();
  for (std::size_t index = 0; parameters != nullptr && index < sizes.size(); ++index) {
    for (std::size_t offset = 0; offset + sizeof(Address) <= sizes[index]; offset += sizeof(Address)) {
      Address word = 0;
      std::memcpy(&word, static_cast<const char*>(parameters[index]) + offset, sizeof word);
      if (auto* entry = Holding(word)) {
        NotePassed(entry->second.facts, handle.kernel);
      }
    }
  }
}

void CheckGuardsBeforeEnd(Context context) {
  CheckAllOf([&](const ContextKit& kit) { return kit.context() == context; });
}

void CheckGuardsBeforeReset(int device) {
  CheckAllOf([&](const ContextKit& kit) { return kit.device() == device; });
}

void CountCaptures(int change) { captures += change; }

Range GuardedRange(Address address) {
  const auto lock = LockTables();
  const auto* entry = Holding(address);
  return entry != nullptr && entry->second.is_strict ? Range{entry->first, entry->second.facts.bytes} : Range();
}

}  // namespace card
