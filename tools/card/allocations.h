// The program's allocations. A strict run fills each with NaN, and puts a guard on both sides of it.
#pragma once

#include <functional>

#include "tools/card/kernels.h"

namespace card {

enum class Memory { kDevice, kManaged, kPinned };

// The driver's call that the program made, for any size.
using AllocateCall = std::function<Result(Address* address, std::size_t bytes)>;
using FreeCall = std::function<Result(Address address)>;

// `stream` is null unless the memory comes from a pool, in the order of that stream, which is not being captured.
Result Allocate(Memory memory, Address* address, std::size_t bytes, Stream stream, const AllocateCall& allocate);
// Checks the guards, and then calls `free` with the address that the driver knows.
Result Free(Address address, Stream stream, const FreeCall& free);

// For new memory that has no guards, because the program or the driver has chosen its layout.
void FillWithoutGuards(Address address, std::size_t bytes);
// Whether a graph is to fill an allocation of this size.
bool FillsInGraph(std::size_t bytes);
void CountAllocated(std::size_t bytes);

// Notes which allocations a kernel is given, so that a failure can name it.
void NoteParameters(const KernelHandle& handle, void** parameters);

// These check the guards of what a context still holds. Those of every context are checked at exit.
void CheckGuardsBeforeEnd(Context context);
void CheckGuardsBeforeReset(int device);

// The card must not be waited for as a whole while a stream is being captured.
void CountCaptures(int change);

struct Range {
  Address start = 0;
  std::size_t bytes = 0;  // 0 for no range.
};
// The program's part of the guarded allocation that holds this address.
Range GuardedRange(Address address);

}  // namespace card
