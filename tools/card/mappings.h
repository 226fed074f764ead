// Memory that the program maps by itself: with the virtual-memory calls, or from another process.
#pragma once

#include <string_view>

#include "tools/card/driver.h"

namespace card {

// New physical memory is filled when it first becomes writable. After that, or once another process may have it, what
// it holds is the program's.
void NoteCreated(PhysicalMemory memory, std::size_t bytes);
void NoteMapped(PhysicalMemory memory, Address address, std::size_t bytes);
void NoteUnmapped(Address address, std::size_t bytes);
void NoteReleased(PhysicalMemory memory);
void NoteShared(PhysicalMemory memory);
void NoteAccess(Address address, std::size_t bytes, const MemoryAccess* accesses, std::size_t count);

// The driver shares an allocation with its guards. The exporter leaves a mark in the run's folder, by which the
// importer knows to skip the first one. `handle` is the bytes that the two exchange.
void MarkGuardedExport(std::string_view handle);
Address SkipImportedGuard(std::string_view handle, Address address);
// The address that the driver knows, for one that SkipImportedGuard returned. Any other comes back as it is.
Address ForgetImport(Address address);

}  // namespace card
