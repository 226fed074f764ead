#include "tools/card/mappings.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "tools/card/allocations.h"
#include "tools/card/context_kit.h"
#include "tools/card/shared_state.h"
#include "tools/card/strict.h"

namespace card {
namespace {

// A handle may be released and given out again while its memory is still mapped, so each creation has a serial number.
struct Mapping {
  std::uint64_t serial;
  Range range;
};

struct Tables {
  std::uint64_t creations = 0;
  std::map<PhysicalMemory, std::uint64_t> unfilled;  // With their serial numbers.
  std::vector<Mapping> waiting;                      // Of unfilled memory.
  std::multiset<Address> imports;
};

void LeaveAlone(std::uint64_t serial) {
  auto& tables = The<Tables>();
  std::erase_if(tables.unfilled, [&](const auto& entry) { return entry.second == serial; });
  std::erase_if(tables.waiting, [&](const Mapping& mapping) { return mapping.serial == serial; });
}

bool StartsWithin(const Mapping& mapping, Address address, std::size_t bytes) {
  return mapping.range.start - address < bytes;
}

std::vector<Range> TakeWaiting(Address address, std::size_t bytes) {
  const auto lock = LockTables();
  std::vector<Range> ranges;
  for (const Mapping& mapping : std::vector(The<Tables>().waiting)) {
    if (StartsWithin(mapping, address, bytes)) {
      const std::size_t accessible = address + bytes - mapping.range.start;
      ranges.push_back({mapping.range.start, std::min(mapping.range.bytes, accessible)});
      LeaveAlone(mapping.serial);
    }
  }
  return ranges;
}

bool LetsThisDeviceWrite(const MemoryAccess& access) {
  constexpr int kDeviceLocation = 1;
  constexpr int kReadAndWrite = 3;
  return access.location_type == kDeviceLocation && access.flags == kReadAndWrite && access.location == CurrentDevice();
}

std::string MarkOf(std::string_view handle) { return JournalFolder() + "/export-" + std::to_string(Hash(handle)); }

}  // namespace

void NoteCreated(PhysicalMemory memory, std::size_t bytes) {
  CountAllocated(bytes);
  if (IsStrict()) {
    const auto lock = LockTables();
    auto& tables = The<Tables>();
    tables.unfilled[memory] = ++tables.creations;
  }
}

void NoteMapped(PhysicalMemory memory, Address address, std::size_t bytes) {
  const auto lock = LockTables();
  auto& tables = The<Tables>();
  if (const auto entry = tables.unfilled.find(memory); entry != tables.unfilled.end()) {
    tables.waiting.push_back({entry->second, {address, bytes}});
  }
}

void NoteUnmapped(Address address, std::size_t bytes) { TakeWaiting(address, bytes); }

void NoteReleased(PhysicalMemory memory) {
  const auto lock = LockTables();
  The<Tables>().unfilled.erase(memory);
}

void NoteShared(PhysicalMemory memory) {
  const auto lock = LockTables();
  const auto& unfilled = The<Tables>().unfilled;
  if (const auto entry = unfilled.find(memory); entry != unfilled.end()) {
    LeaveAlone(entry->second);
  }
}

void NoteAccess(Address address, std::size_t bytes, const MemoryAccess* accesses, std::size_t count) {
  for (const Range& range : TakeWaiting(address, bytes)) {
    if (std::ranges::any_of(std::span(accesses, count), LetsThisDeviceWrite)) {
      FillWithoutGuards(range.start, range.bytes);
    }
  }
}

void MarkGuardedExport(std::string_view handle) {
  close(open(MarkOf(handle).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
}

Address SkipImportedGuard(std::string_view handle, Address address) {
  if (access(MarkOf(handle).c_str(), F_OK) != 0) {
    return address;
  }
  const auto lock = LockTables();
  return *The<Tables>().imports.insert(address + kGuardBytes);
}

Address ForgetImport(Address address) {
  const auto lock = LockTables();
  return The<Tables>().imports.extract(address).empty() ? address : address - kGuardBytes;
}

}  // namespace card
