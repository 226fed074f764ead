// Memory that is allocated and freed in the order of a stream.
//
// A strict run has PyTorch take every tensor that way. In a capture, the tensor would become a node of the graph, and
// have no memory before the graph is launched. Programs that were written for PyTorch's own allocator do not expect
// that, and Triton refuses such a pointer. So there the library does as that allocator does: it hands out ordinary
// memory, and keeps it for as long as a graph may use it.
#pragma once

#include "tools/card/allocations.h"

namespace card {

Result AllocateInStream(Address* address, std::size_t bytes, Stream stream, const AllocateCall& allocate);
Result FreeInStream(Address address, Stream stream, const FreeCall& free);

}  // namespace card
