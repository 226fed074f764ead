// The calls that allocate, share and free memory. A host pointer is passed as a device address is.
#include "tools/card/allocations.h"
#include "tools/card/context_kit.h"
#include "tools/card/hook.h"
#include "tools/card/mappings.h"
#include "tools/card/stream_memory.h"

namespace card {
namespace {

std::string_view BytesOf(const IpcHandle& handle) { return {handle.bytes, sizeof handle.bytes}; }

Result Export(IpcHandle* handle, Address address, const auto& make_handle) {
  const Range guarded = GuardedRange(address);
  if (guarded.bytes == 0) {
    return make_handle(address);
  }
  return Then(make_handle(guarded.start - kGuardBytes), [&] { MarkGuardedExport(BytesOf(*handle)); });
}

// The program is told the bounds that it asked for.
void HideGuards(PointerAttribute attribute, void* value, Address address) {
  const Range guarded = attribute == kRangeStart || attribute == kRangeSize ? GuardedRange(address) : Range();
  if (guarded.bytes > 0 && value != nullptr) {
    *static_cast<std::uint64_t*>(value) = attribute == kRangeStart ? guarded.start : guarded.bytes;
  }
}

// For a call that takes only a whole allocation, whose size may be given as 0. Any other range comes back as it is.
Range WithGuards(Range given) {
  const Range guarded = GuardedRange(given.start);
  const bool is_whole =
      guarded.bytes > 0 && given.start == guarded.start && (given.bytes == 0 || given.bytes == guarded.bytes);
  return is_whole ? Range{guarded.start - kGuardBytes, guarded.bytes + 2 * kGuardBytes} : given;
}

}  // namespace

HOOK cuMemAlloc_v2(Address* address, std::size_t bytes) {
  return Allocate(Memory::kDevice, address, bytes, nullptr, DRIVER(cuMemAlloc_v2));
}

HOOK cuMemAllocPitch_v2(Address* address, std::size_t* pitch, std::size_t width, std::size_t height, unsigned element) {
  return Then(DRIVER(cuMemAllocPitch_v2)(address, pitch, width, height, element),
              [&] { FillWithoutGuards(*address, *pitch * height); });
}

HOOK cuMemAllocManaged(Address* address, std::size_t bytes, unsigned flags) {
  return Allocate(Memory::kManaged, address, bytes, nullptr,
                  [&](Address* to, std::size_t size) { return DRIVER(cuMemAllocManaged)(to, size, flags); });
}

HOOK cuMemAllocHost_v2(Address* address, std::size_t bytes) {
  return Allocate(Memory::kPinned, address, bytes, nullptr, DRIVER(cuMemAllocHost_v2));
}

HOOK cuMemHostAlloc(Address* address, std::size_t bytes, unsigned flags) {
  return Allocate(Memory::kPinned, address, bytes, nullptr,
                  [&](Address* to, std::size_t size) { return DRIVER(cuMemHostAlloc)(to, size, flags); });
}

#define ALLOCATE_IN_STREAM(name, meant)                                                                     \
  HOOK name(Address* address, std::size_t bytes, Stream stream) {                                           \
    return AllocateInStream(address, bytes, Named(stream, meant),                                           \
                            [&](Address* to, std::size_t size) { return DRIVER(name)(to, size, stream); }); \
  }
FOR_BOTH_DEFAULT_STREAMS(ALLOCATE_IN_STREAM, cuMemAllocAsync)

#define ALLOCATE_FROM_POOL(name, meant)                                                                           \
  HOOK name(Address* address, std::size_t bytes, void* pool, Stream stream) {                                     \
    return AllocateInStream(address, bytes, Named(stream, meant),                                                 \
                            [&](Address* to, std::size_t size) { return DRIVER(name)(to, size, pool, stream); }); \
  }
FOR_BOTH_DEFAULT_STREAMS(ALLOCATE_FROM_POOL, cuMemAllocFromPoolAsync)

HOOK cuMemFree_v2(Address address) { return Free(ForgetImport(address), nullptr, DRIVER(cuMemFree_v2)); }
HOOK cuMemFreeHost(Address address) { return Free(address, nullptr, DRIVER(cuMemFreeHost)); }

#define FREE_IN_STREAM(name, meant)                                                \
  HOOK name(Address address, Stream stream) {                                      \
    return FreeInStream(ForgetImport(address), Named(stream, meant),               \
                        [&](Address base) { return DRIVER(name)(base, stream); }); \
  }
FOR_BOTH_DEFAULT_STREAMS(FREE_IN_STREAM, cuMemFreeAsync)

// These free all of a context's memory.

HOOK cuCtxDestroy_v2(Context context) {
  CheckGuardsBeforeEnd(context);
  return DRIVER(cuCtxDestroy_v2)(context);
}

HOOK cuDevicePrimaryCtxReset(int device) {
  CheckGuardsBeforeReset(device);
  return DRIVER(cuDevicePrimaryCtxReset)(device);
}

HOOK cuDevicePrimaryCtxReset_v2(int device) {
  CheckGuardsBeforeReset(device);
  return DRIVER(cuDevicePrimaryCtxReset_v2)(device);
}

HOOK cuMemGetAddressRange_v2(Address* start, std::size_t* bytes, Address address) {
  return Then(DRIVER(cuMemGetAddressRange_v2)(start, bytes, address), [&] {
    HideGuards(kRangeStart, start, address);
    HideGuards(kRangeSize, bytes, address);
  });
}

HOOK cuPointerGetAttribute(void* value, PointerAttribute attribute, Address address) {
  return Then(DRIVER(cuPointerGetAttribute)(value, attribute, address), [&] { HideGuards(attribute, value, address); });
}

HOOK cuPointerGetAttributes(unsigned count, PointerAttribute* attributes, void** values, Address address) {
  return Then(DRIVER(cuPointerGetAttributes)(count, attributes, values, address), [&] {
    for (unsigned i = 0; i < count; ++i) {
      HideGuards(attributes[i], values[i], address);
    }
  });
}

#define ATTACH(name, meant)                                                      \
  HOOK name(Stream stream, Address address, std::size_t bytes, unsigned flags) { \
    const Range whole = WithGuards({address, bytes});                            \
    return DRIVER(name)(stream, whole.start, whole.bytes, flags);                \
  }
FOR_BOTH_DEFAULT_STREAMS(ATTACH, cuStreamAttachMemAsync)

HOOK cuIpcGetMemHandle(IpcHandle* handle, Address address) {
  return Export(handle, address, [&](Address base) { return DRIVER(cuIpcGetMemHandle)(handle, base); });
}

#define OPEN_HANDLE(name)                                                          \
  HOOK name(Address* address, IpcHandle handle, unsigned flags) {                  \
    return Then(DRIVER(name)(address, handle, flags),                              \
                [&] { *address = SkipImportedGuard(BytesOf(handle), *address); }); \
  }
OPEN_HANDLE(cuIpcOpenMemHandle)
OPEN_HANDLE(cuIpcOpenMemHandle_v2)

HOOK cuIpcCloseMemHandle(Address address) { return DRIVER(cuIpcCloseMemHandle)(ForgetImport(address)); }

HOOK cuMemPoolExportPointer(IpcHandle* handle, Address address) {
  return Export(handle, address, [&](Address base) { return DRIVER(cuMemPoolExportPointer)(handle, base); });
}

HOOK cuMemPoolImportPointer(Address* address, void* pool, IpcHandle* handle) {
  return Then(DRIVER(cuMemPoolImportPointer)(address, pool, handle),
              [&] { *address = SkipImportedGuard(BytesOf(*handle), *address); });
}

HOOK cuMemCreate(PhysicalMemory* memory, std::size_t bytes, const void* properties, unsigned long long flags) {
  return Then(DRIVER(cuMemCreate)(memory, bytes, properties, flags), [&] { NoteCreated(*memory, bytes); });
}

HOOK cuMemRelease(PhysicalMemory memory) {
  NoteReleased(memory);
  return DRIVER(cuMemRelease)(memory);
}

HOOK cuMemExportToShareableHandle(void* shareable, PhysicalMemory memory, int type, unsigned long long flags) {
  NoteShared(memory);
  return DRIVER(cuMemExportToShareableHandle)(shareable, memory, type, flags);
}

HOOK cuMemMap(Address address, std::size_t bytes, std::size_t offset, PhysicalMemory memory, unsigned long long flags) {
  return Then(DRIVER(cuMemMap)(address, bytes, offset, memory, flags), [&] { NoteMapped(memory, address, bytes); });
}

HOOK cuMemUnmap(Address address, std::size_t bytes) {
  NoteUnmapped(address, bytes);
  return DRIVER(cuMemUnmap)(address, bytes);
}

HOOK cuMemSetAccess(Address address, std::size_t bytes, const MemoryAccess* accesses, std::size_t count) {
  return Then(DRIVER(cuMemSetAccess)(address, bytes, accesses, count),
              [&] { NoteAccess(address, bytes, accesses, count); });
}

}  // namespace card
