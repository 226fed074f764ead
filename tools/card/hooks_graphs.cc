// The calls that capture, change and launch graphs.
#include "tools/card/allocations.h"
#include "tools/card/graphs.h"
#include "tools/card/hook.h"
#include "tools/card/streams.h"

namespace card {
namespace {

Result Instantiate(GraphExec* exec, Graph graph, const auto& instantiate) {
  FillAllocationsOf(graph);
  return Then(instantiate(), [&] { NoteInstantiated(*exec, graph); });
}

Result Update(GraphExec exec, Graph graph, const auto& update) {
  FillAllocationsOf(graph);
  return Then(update(), [&] { NoteUpdated(exec, graph); });
}

Function FunctionOf(const KernelNode& launch) { return launch.function != nullptr ? launch.function : launch.kernel; }

// The parameters of all types of node start at one place, and those of a child graph's node start with the graph.
Graph ChildGraphOf(const AnyNode& node) { return reinterpret_cast<Graph>(node.launch.function); }

// A capture also ends when the call that ends it reports that it was spoilt.
Result EndCapture(Stream stream, const auto& end) {
  const bool was_capturing = IsCapturing(stream);
  const Result result = end();
  if (was_capturing && !IsCapturing(stream)) {
    CountCaptures(-1);
  }
  return result;
}

}  // namespace

#define BEGIN_CAPTURE(name, meant)                                     \
  HOOK name(Stream stream, int mode) {                                 \
    return Then(DRIVER(name)(stream, mode), [] { CountCaptures(1); }); \
  }
FOR_BOTH_DEFAULT_STREAMS(BEGIN_CAPTURE, cuStreamBeginCapture_v2)

#define BEGIN_CAPTURE_TO_GRAPH(name, meant)                                                                       \
  HOOK name(Stream stream, Graph graph, const GraphNode* after, const void* edges, std::size_t count, int mode) { \
    return Then(DRIVER(name)(stream, graph, after, edges, count, mode), [] { CountCaptures(1); });                \
  }
FOR_BOTH_DEFAULT_STREAMS(BEGIN_CAPTURE_TO_GRAPH, cuStreamBeginCaptureToGraph)

#define END_CAPTURE(name, meant)                                                          \
  HOOK name(Stream stream, Graph* graph) {                                                \
    return EndCapture(Named(stream, meant), [&] { return DRIVER(name)(stream, graph); }); \
  }
FOR_BOTH_DEFAULT_STREAMS(END_CAPTURE, cuStreamEndCapture)

HOOK cuGraphInstantiate_v2(GraphExec* exec, Graph graph, GraphNode* bad_node, char* log, std::size_t log_bytes) {
  return Instantiate(exec, graph, [&] { return DRIVER(cuGraphInstantiate_v2)(exec, graph, bad_node, log, log_bytes); });
}

HOOK cuGraphInstantiateWithFlags(GraphExec* exec, Graph graph, unsigned long long flags) {
  return Instantiate(exec, graph, [&] { return DRIVER(cuGraphInstantiateWithFlags)(exec, graph, flags); });
}

#define INSTANTIATE_WITH_PARAMETERS(name, meant)                                            \
  HOOK name(GraphExec* exec, Graph graph, void* parameters) {                               \
    return Instantiate(exec, graph, [&] { return DRIVER(name)(exec, graph, parameters); }); \
  }
FOR_BOTH_DEFAULT_STREAMS(INSTANTIATE_WITH_PARAMETERS, cuGraphInstantiateWithParams)

HOOK cuGraphExecUpdate(GraphExec exec, Graph graph, GraphNode* bad_node, int* outcome) {
  return Update(exec, graph, [&] { return DRIVER(cuGraphExecUpdate)(exec, graph, bad_node, outcome); });
}

HOOK cuGraphExecUpdate_v2(GraphExec exec, Graph graph, void* outcome) {
  return Update(exec, graph, [&] { return DRIVER(cuGraphExecUpdate_v2)(exec, graph, outcome); });
}

HOOK cuGraphExecKernelNodeSetParams(GraphExec exec, GraphNode node, const KernelNode* launch) {
  return Then(DRIVER(cuGraphExecKernelNodeSetParams)(exec, node, launch),
              [&] { NoteNodeChanged(exec, node, launch->function); });
}

HOOK cuGraphExecKernelNodeSetParams_v2(GraphExec exec, GraphNode node, const KernelNode* launch) {
  return Then(DRIVER(cuGraphExecKernelNodeSetParams_v2)(exec, node, launch),
              [&] { NoteNodeChanged(exec, node, FunctionOf(*launch)); });
}

HOOK cuGraphExecNodeSetParams(GraphExec exec, GraphNode node, const AnyNode* given) {
  return Then(DRIVER(cuGraphExecNodeSetParams)(exec, node, given), [&] {
    if (given->type == kKernelNode) {
      NoteNodeChanged(exec, node, FunctionOf(given->launch));
    } else if (given->type == kChildGraphNode) {
      NoteUpdated(exec, ChildGraphOf(*given), node);
    }
  });
}

HOOK cuGraphExecChildGraphNodeSetParams(GraphExec exec, GraphNode node, Graph graph) {
  return Then(DRIVER(cuGraphExecChildGraphNodeSetParams)(exec, node, graph), [&] { NoteUpdated(exec, graph, node); });
}

HOOK cuGraphNodeSetEnabled(GraphExec exec, GraphNode node, unsigned is_enabled) {
  return Then(DRIVER(cuGraphNodeSetEnabled)(exec, node, is_enabled),
              [&] { NoteNodeEnabled(exec, node, is_enabled != 0); });
}

HOOK cuGraphExecDestroy(GraphExec exec) {
  NoteDestroyed(exec);
  return DRIVER(cuGraphExecDestroy)(exec);
}

#define LAUNCH_GRAPH(name, meant)                                            \
  HOOK name(GraphExec exec, Stream stream) {                                 \
    DisturbBefore("the launch of a graph", Named(stream, meant));            \
    return Then(DRIVER(name)(exec, stream), [&] { CountLaunchesOf(exec); }); \
  }
FOR_BOTH_DEFAULT_STREAMS(LAUNCH_GRAPH, cuGraphLaunch)

}  // namespace card
