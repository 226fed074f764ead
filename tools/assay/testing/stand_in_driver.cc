#include "tools/assay/testing/stand_in_driver.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace card {

using Work = std::function<void()>;

struct OpaqueFunction {
  std::string name;
  const stand_in::Image* image;
};
struct OpaqueGraphNode {
  Function function;  // Null for a copy, and for a child graph.
  Work work;
  Graph child = nullptr;
};
struct OpaqueGraph {
  std::vector<GraphNode> nodes;
};
struct OpaqueStream {
  std::uint64_t busy_until = 0;
  Graph capture = nullptr;
};

namespace {

constexpr Result kInvalidValue = 1;
constexpr std::size_t kSlack = 1024;  // A real allocation is rounded up, so a small stray access does no harm.

struct Machine {
  std::uint64_t now = 0;
  std::multimap<std::uint64_t, Work> queued;
  OpaqueStream default_stream;
  std::map<Address, std::size_t> allocations;
  std::vector<float> shared_memory = std::vector<float>(1024);
};
Machine& machine = *new Machine();  // The card library still calls it at exit.

OpaqueStream& Of(Stream stream) {
  return reinterpret_cast<std::uintptr_t>(stream) <= kPerThread ? machine.default_stream : *stream;
}
void* At(Address address) { return reinterpret_cast<void*>(address); }

Result WaitUntil(std::uint64_t time) {
  machine.now = std::max(machine.now, time);
  while (!machine.queued.empty() && machine.queued.begin()->first <= machine.now) {
    machine.queued.extract(machine.queued.begin()).mapped()();
  }
  return kSuccess;
}

Result Queue(Stream stream, const Work& work, Function function = nullptr) {
  if (Of(stream).capture != nullptr) {
    Of(stream).capture->nodes.push_back(new OpaqueGraphNode{function, work});
    return kSuccess;
  }
  machine.queued.emplace(Of(stream).busy_until, work);
  return WaitUntil(0);
}

void QueueGraph(Stream stream, Graph graph) {
  for (GraphNode node : graph->nodes) {
    if (node->child != nullptr) {
      QueueGraph(stream, node->child);
    } else {
      Queue(stream, node->work);
    }
  }
}

template <class T>
T Parameter(void** parameters, int index) {
  return *static_cast<T*>(parameters[index]);
}

// As own_kernels.ptx has it.
Work GuardsKernel(std::int64_t guard_bytes, void** parameters) {
  const auto start = Parameter<Address>(parameters, 0);
  const auto size = Parameter<std::size_t>(parameters, 1);
  const auto pattern = Parameter<std::uint32_t>(parameters, 2);
  const auto expected = Parameter<std::uint32_t>(parameters, 3);
  auto* report = Parameter<std::uint64_t*>(parameters, 4);
  const auto note = Parameter<std::uint64_t>(parameters, 5);
  return [=] {
    for (std::int64_t offset = -guard_bytes; offset < guard_bytes; ++offset) {
      const Address address = start + offset + (offset < 0 ? 0 : size);
      auto& byte = *static_cast<unsigned char*>(At(address));
      if (report != nullptr && byte != static_cast<unsigned char>(expected >> (address % 4 * 8))) {
        *report = 2 * note + (offset < 0 ? 0 : 1);
      }
      byte = pattern >> (address % 4 * 8);
    }
  };
}

template <class T>
Result Give(T* place, std::type_identity_t<T> value) {
  *place = value;
  return kSuccess;
}

}  // namespace

extern "C" {

Result cuGetProcAddress_v2(const char* name, void** function, int, std::uint64_t, int*) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&At), &self);
  return Give(function, dlsym(dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name));
}
Result cuGetExportTable(const void**, const void*) { return kSuccess; }

Result cuCtxGetCurrent(Context* context) { return Give(context, reinterpret_cast<Context>(&machine)); }
Result cuCtxGetDevice(int* device) { return Give(device, 0); }
Result cuCtxGetId(Context, unsigned long long* id) {
  return std::getenv("OLD_DRIVER") != nullptr ? kNotSupported : Give(id, 1);
}
Result cuCtxPushCurrent_v2(Context) { return kSuccess; }
Result cuCtxSynchronize() { return WaitUntil(machine.queued.empty() ? 0 : machine.queued.rbegin()->first); }
Result cuDeviceGetAttribute(int* value, int, int) { return Give(value, 1024); }
Result cuStreamCreate(Stream* stream, unsigned) { return Give(stream, new OpaqueStream()); }
Result cuStreamIsCapturing(Stream stream, int* status) { return Give(status, Of(stream).capture != nullptr ? 1 : 0); }
Result cuStreamSynchronize(Stream stream) { return WaitUntil(Of(stream).busy_until); }

Result cuMemAlloc_v2(Address* address, std::size_t bytes) {
  *address = reinterpret_cast<Address>(std::calloc(bytes + 2 * kSlack, 1)) + kSlack;
  machine.allocations[*address] = bytes;
  return kSuccess;
}
Result cuMemAllocAsync(Address* address, std::size_t bytes, Stream) { return cuMemAlloc_v2(address, bytes); }
Result cuMemAllocHost_v2(Address* address, std::size_t bytes) { return cuMemAlloc_v2(address, bytes); }
Result cuMemAllocManaged(Address* address, std::size_t bytes, unsigned) { return cuMemAlloc_v2(address, bytes); }
Result cuStreamAttachMemAsync(Stream, Address address, std::size_t bytes, unsigned) {
  const bool is_whole = machine.allocations.contains(address) && (bytes == 0 || bytes == machine.allocations[address]);
  return is_whole ? kSuccess : kInvalidValue;
}
Result cuIpcGetMemHandle(IpcHandle* handle, Address address) {
  *handle = {};
  std::memcpy(handle->bytes, &address, sizeof address);
  return machine.allocations.contains(address) ? kSuccess : kInvalidValue;
}
Result cuIpcOpenMemHandle(Address* address, IpcHandle handle, unsigned) {
  std::memcpy(address, handle.bytes, sizeof *address);
  return kSuccess;
}
Result cuMemFree_v2(Address address) { return machine.allocations.erase(address) == 1 ? kSuccess : kInvalidValue; }
Result cuMemFreeAsync(Address address, Stream) { return cuMemFree_v2(address); }
Result cuMemFreeHost(Address address) { return cuMemFree_v2(address); }
Result cuMemHostRegister_v2(void*, std::size_t, unsigned) { return kSuccess; }
Result cuMemHostGetDevicePointer_v2(Address* address, void* host, unsigned) {
  return Give(address, reinterpret_cast<Address>(host));
}
Result cuPointerGetAttributes(unsigned, PointerAttribute* attribute, void** values, Address) {
  return *attribute == kBufferId ? Give(static_cast<unsigned long long*>(*values), 1)
                                 : Give(static_cast<int*>(*values), 0);
}
Result cuMemsetD8Async(Address to, unsigned char value, std::size_t bytes, Stream stream) {
  return Queue(stream, [=] { std::memset(At(to), value, bytes); });
}
Result cuMemcpyAsync(Address to, Address from, std::size_t bytes, Stream stream) {
  return Queue(stream, [=] { std::memcpy(At(to), At(from), bytes); });
}

Result cuModuleLoadData(Module* module, const void* image) {
  return Give(module, static_cast<Module>(const_cast<void*>(image)));
}
Result cuModuleGetFunction(Function* function, Module module, const char* name) {
  return Give(function, new OpaqueFunction{name, reinterpret_cast<const stand_in::Image*>(module)});
}
Result cuFuncGetName(const char** name, Function function) { return Give(name, function->name.c_str()); }
Result cuFuncSetAttribute(Function, int, int) { return kSuccess; }
Result cuFuncGetParamInfo(Function, std::size_t index, std::size_t*, std::size_t* bytes) {
  return index == 0 ? Give(bytes, sizeof(stand_in::Parameters)) : kInvalidValue;
}

Result cuLaunchKernel(Function function, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                      unsigned shared_bytes, Stream stream, void** parameters, void**) {
  if (blocks == 0) {
    return kInvalidValue;
  }
  if (function->name.starts_with("assay_") && Of(stream).capture != nullptr) {
    std::abort();
  }
  if (function->name == "assay_delay") {
    Of(stream).busy_until = std::max(Of(stream).busy_until, machine.now) + Parameter<std::uint64_t>(parameters, 0);
    return kSuccess;
  }
  if (function->name == "assay_dirty_shared") {
    return Queue(stream, [=] { std::memset(machine.shared_memory.data(), 0xff, shared_bytes); });
  }
  if (function->name == "assay_guards") {
    return Queue(stream, GuardsKernel(blocks * threads / 2, parameters));
  }
  const auto given = Parameter<stand_in::Parameters>(parameters, 0);
  return Queue(stream, [=] { function->image->kernel(given, machine.shared_memory.data()); }, function);
}

Result cuStreamBeginCapture_v2(Stream stream, int) { return Give(&Of(stream).capture, new OpaqueGraph()); }
Result cuStreamEndCapture(Stream stream, Graph* graph) {
  return Give(graph, std::exchange(Of(stream).capture, nullptr));
}
Result cuGraphGetNodes(Graph graph, GraphNode* nodes, std::size_t* count) {
  if (nodes != nullptr) {
    std::ranges::copy(graph->nodes, nodes);
  }
  return Give(count, graph->nodes.size());
}
Result cuGraphNodeGetType(GraphNode node, NodeType* type) {
  const NodeType unless_kernel = node->child != nullptr ? kChildGraphNode : kMemcpyNode;
  return Give(type, node->function != nullptr ? kKernelNode : unless_kernel);
}
Result cuGraphAddChildGraphNode(GraphNode* node, Graph graph, const GraphNode*, std::size_t, Graph child) {
  return Give(node, graph->nodes.emplace_back(new OpaqueGraphNode{nullptr, nullptr, child}));
}
Result cuGraphChildGraphNodeGetGraph(GraphNode node, Graph* child) { return Give(child, node->child); }
Result cuGraphExecChildGraphNodeSetParams(GraphExec, GraphNode node, Graph child) { return Give(&node->child, child); }
Result cuGraphExecNodeSetParams(GraphExec, GraphNode node, const AnyNode* given) {
  return Give(&node->child, reinterpret_cast<Graph>(given->launch.function));
}
Result cuGraphKernelNodeGetParams_v2(GraphNode node, KernelNode* launch) { return Give(launch, {node->function}); }
Result cuGraphInstantiateWithFlags(GraphExec* exec, Graph graph, unsigned long long) {
  return Give(exec, reinterpret_cast<GraphExec>(graph));
}
Result cuGraphLaunch(GraphExec exec, Stream stream) {
  QueueGraph(stream, reinterpret_cast<Graph>(exec));
  return kSuccess;
}

}  // extern "C"
}  // namespace card
