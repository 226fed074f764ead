// A stand-in for libcuda.so.1 that works on the CPU, so that the card library can be tested without a card.
//
// Its memory is the host's, and is zero when it is new. Its time is counted, not waited for: work runs at once unless a
// delay has put its stream ahead of the host, and then it runs when the host has waited long enough.
#pragma once

#include "tools/card/driver.h"

namespace stand_in {

struct Parameters {
  float* out;
  const float* in;
  std::size_t count;
};

// What cuModuleLoadData takes. The module gives this one kernel any name that is asked for.
struct Image {
  void (*kernel)(const Parameters& parameters, float* shared_memory);
};

}  // namespace stand_in

// What the sample program calls, beyond what the library does.
namespace card {
extern "C" {
Result cuGetProcAddress_v2(const char* name, void** function, int version, std::uint64_t flags, int* status);
Result cuGraphAddChildGraphNode(GraphNode*, Graph, const GraphNode* after, std::size_t, Graph child);
Result cuGraphExecChildGraphNodeSetParams(GraphExec, GraphNode, Graph child);
Result cuGraphExecNodeSetParams(GraphExec, GraphNode, const AnyNode*);
Result cuGraphInstantiateWithFlags(GraphExec*, Graph, unsigned long long flags);
Result cuGraphLaunch(GraphExec, Stream);
Result cuIpcGetMemHandle(IpcHandle*, Address);
Result cuIpcOpenMemHandle(Address*, IpcHandle, unsigned flags);
Result cuMemAllocAsync(Address*, std::size_t bytes, Stream);
Result cuMemAllocHost_v2(Address*, std::size_t bytes);
Result cuMemAllocManaged(Address*, std::size_t bytes, unsigned flags);
Result cuMemcpyAsync(Address to, Address from, std::size_t bytes, Stream);
Result cuMemFreeAsync(Address, Stream);
Result cuMemFreeHost(Address);
Result cuStreamAttachMemAsync(Stream, Address, std::size_t bytes, unsigned flags);
Result cuStreamBeginCapture_v2(Stream, int mode);
Result cuStreamEndCapture(Stream, Graph*);
}
}  // namespace card
