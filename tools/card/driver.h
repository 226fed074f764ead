// The part of CUDA's driver API that this library uses, declared here so that assay builds without a toolkit.
//
// The library is named libcuda.so.1, comes first on the gate's LD_LIBRARY_PATH, and depends on the real driver. So the
// loader finds a function here if a file hooks_*.cc defines it, and else in the driver. That takes none of the driver's
// hooks for tools, which profilers and compute-sanitizer need for themselves.
#pragma once

#include <cstddef>
#include <cstdint>

namespace card {

using Result = int;
inline constexpr Result kSuccess = 0, kNotSupported = 801;

using Address = std::uint64_t;
using PhysicalMemory = std::uint64_t;
using Context = struct OpaqueContext*;
using Stream = struct OpaqueStream*;
using Module = struct OpaqueModule*;
using Function = struct OpaqueFunction*;  // A CUfunction or a CUkernel. A launch takes either.
using Graph = struct OpaqueGraph*;
using GraphNode = struct OpaqueGraphNode*;
using GraphExec = struct OpaqueGraphExec*;

// What a null stream means: the first in a plain function, the second in one whose name ends in _ptsz.
enum DefaultStream : std::uintptr_t { kLegacy = 1, kPerThread = 2 };
inline Stream Named(Stream stream, DefaultStream meant) {
  return stream != nullptr ? stream : reinterpret_cast<Stream>(meant);
}

struct LaunchConfig {
  unsigned grid[3], block[3], shared_bytes;
  Stream stream;
};

struct KernelNode {
  Function function;
  unsigned grid[3], block[3], shared_bytes;
  void **parameters, **extra;
  Function kernel;  // This and the next are only in the second version.
  Context context;
};

struct AllocationNode {
  char pool_properties[88];
  const void* accesses;
  std::size_t access_count, bytes;
  Address address;
};

struct MemoryAccess {
  int location_type, location, flags;
};

struct IpcHandle {
  char bytes[64];
};

enum NodeType { kKernelNode = 0, kMemcpyNode = 1, kChildGraphNode = 4, kAllocationNode = 10 };
enum PointerAttribute { kBufferId = 7, kDeviceOrdinal = 9, kRangeStart = 11, kRangeSize = 12 };

struct AnyNode {
  NodeType type;
  int reserved[3];
  KernelNode launch;  // For a kernel's node.
};

// Those that the library calls. The others are declared where their hooks are defined.
extern "C" {
Result cuCtxGetCurrent(Context*);
Result cuCtxGetDevice(int*);
Result cuCtxGetId(Context, unsigned long long*);
Result cuCtxPopCurrent_v2(Context*);
Result cuCtxPushCurrent_v2(Context);
Result cuCtxSynchronize();
Result cuDeviceGetAttribute(int*, int attribute, int device);
Result cuFuncGetAttribute(int*, int attribute, Function);
Result cuFuncGetName(const char**, Function);
Result cuFuncGetParamInfo(Function, std::size_t index, std::size_t* offset, std::size_t* bytes);
Result cuFuncSetAttribute(Function, int attribute, int value);
Result cuGraphAddDependencies(Graph, const GraphNode* from, const GraphNode* to, std::size_t);
Result cuGraphAddKernelNode(GraphNode*, Graph, const GraphNode* after, std::size_t, const KernelNode*);
Result cuGraphChildGraphNodeGetGraph(GraphNode, Graph*);
Result cuGraphGetNodes(Graph, GraphNode*, std::size_t*);
Result cuGraphKernelNodeGetParams(GraphNode, KernelNode*);
Result cuGraphKernelNodeGetParams_v2(GraphNode, KernelNode*);
Result cuGraphMemAllocNodeGetParams(GraphNode, AllocationNode*);
Result cuGraphNodeGetDependentNodes(GraphNode, GraphNode*, std::size_t*);
Result cuGraphNodeGetType(GraphNode, NodeType*);
Result cuGraphRetainUserObject(Graph, void* object, unsigned count, unsigned flags);
Result cuKernelGetAttribute(int*, int attribute, Function, int device);
Result cuKernelGetName(const char**, Function);
Result cuKernelGetParamInfo(Function, std::size_t index, std::size_t* offset, std::size_t* bytes);
Result cuLaunchKernel(Function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                      unsigned block_z, unsigned shared_bytes, Stream, void** parameters, void** extra);
Result cuMemAlloc_v2(Address*, std::size_t bytes);
Result cuMemFree_v2(Address);
Result cuMemHostGetDevicePointer_v2(Address*, void* host, unsigned flags);
Result cuMemHostRegister_v2(void* host, std::size_t bytes, unsigned flags);
Result cuMemsetD8Async(Address, unsigned char value, std::size_t bytes, Stream);
Result cuModuleGetFunction(Function*, Module, const char* name);
Result cuModuleLoadData(Module*, const void* image);
Result cuOccupancyMaxActiveBlocksPerMultiprocessor(int*, Function, int threads, std::size_t shared_bytes);
Result cuPointerGetAttributes(unsigned count, PointerAttribute*, void** values, Address);
Result cuStreamCreate(Stream*, unsigned flags);
Result cuStreamGetCaptureInfo_v2(Stream, int* status, std::uint64_t* id, Graph*, const GraphNode** last, std::size_t*);
Result cuStreamIsCapturing(Stream, int* status);
Result cuStreamSynchronize(Stream);
Result cuThreadExchangeStreamCaptureMode(int* mode);
Result cuUserObjectCreate(void** object, void* data, void (*destroy)(void*), unsigned count, unsigned flags);
}

void* FindInDriver(const char* name);
// This library's function in the place of the driver's, if it has one.
void* HookFor(void* driver_function);
// The program or library that holds this address. Empty for the heap.
const char* FileAt(const void* address);

template <class Signature>
class DriverFunction;

template <class... Arguments>
class DriverFunction<Result(Arguments...)> {
 public:
  explicit DriverFunction(const char* name)
      : function_(reinterpret_cast<Result (*)(Arguments...)>(FindInDriver(name))) {}
  // An older driver may lack it.
  Result operator()(Arguments... arguments) const { return function_ ? function_(arguments...) : kNotSupported; }

 private:
  Result (*function_)(Arguments...);
};

// The real driver's function of this name.
#define DRIVER(name)                                                    \
  ([]() -> const auto& {                                                \
    static const card::DriverFunction<decltype(name)> kFunction(#name); \
    return kFunction;                                                   \
  }())

// Nothing may be queued in such a stream, since it would become a part of the user's graph.
bool IsCapturing(Stream stream);
// -1 without a current context.
int CurrentDevice();

}  // namespace card
