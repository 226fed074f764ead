#include "tools/card/graphs.h"

#include <algorithm>
#include <map>

#include "tools/card/allocations.h"
#include "tools/card/context_kit.h"
#include "tools/card/shared_state.h"
#include "tools/card/strict.h"

namespace card {
namespace {

struct Step {
  GraphNode node;
  Kernel* kernel;                  // Null for a copy.
  std::vector<GraphNode> parents;  // The nodes of the child graphs that it lies in.
  bool is_enabled = true;
};

struct Tables {
  std::map<GraphExec, std::vector<Step>> steps;
};

// For the driver's functions that first give a count, and then a list.
std::vector<GraphNode> ListNodes(const auto& list, auto owner) {
  std::size_t count = 0;
  list(owner, nullptr, &count);
  std::vector<GraphNode> nodes(count);
  if (count > 0 && list(owner, nodes.data(), &count) != kSuccess) {
    nodes.clear();
  }
  return nodes;
}

bool Is(NodeType wanted, GraphNode node) {
  NodeType type{};
  return DRIVER(cuGraphNodeGetType)(node, &type) == kSuccess && type == wanted;
}

Kernel* KernelOf(GraphNode node) {
  KernelNode launch{};
  if (DRIVER(cuGraphKernelNodeGetParams_v2)(node, &launch) == kNotSupported) {
    DRIVER(cuGraphKernelNodeGetParams)(node, &launch);
  }
  return launch.function != nullptr ? KernelNamedByDriver(launch.function) : HandleOf(launch.kernel).kernel;
}

bool IsFilling(GraphNode node) { return Is(kKernelNode, node) && KernelOf(node)->symbol == kFillingKernel; }

void AddSteps(Graph graph, std::vector<GraphNode>& parents, std::vector<Step>& steps) {
  for (GraphNode node : ListNodes(DRIVER(cuGraphGetNodes), graph)) {
    Graph child = nullptr;
    if (Is(kKernelNode, node)) {
      if (Kernel* kernel = KernelOf(node); kernel->symbol != kFillingKernel) {
        steps.push_back({node, kernel, parents});
      }
    } else if (Is(kMemcpyNode, node)) {
      steps.push_back({node, nullptr, parents});
    } else if (Is(kChildGraphNode, node) && DRIVER(cuGraphChildGraphNodeGetGraph)(node, &child) == kSuccess) {
      parents.push_back(node);
      AddSteps(child, parents, steps);
      parents.pop_back();
    }
  }
}

std::vector<Step> StepsOf(Graph graph) {
  std::vector<Step> steps;
  std::vector<GraphNode> parents;
  AddSteps(graph, parents, steps);
  return steps;
}

Step* FindStep(GraphExec exec, GraphNode node) {
  std::vector<Step>& steps = The<Tables>().steps[exec];
  const auto step = std::ranges::find(steps, node, &Step::node);
  return step != steps.end() ? &*step : nullptr;
}

void FillAfter(Graph graph, GraphNode node, const AllocationNode& allocation) {
  const ContextKit* kit = ContextKit::Current();
  const std::vector<GraphNode> users = ListNodes(DRIVER(cuGraphNodeGetDependentNodes), node);
  if (kit == nullptr || users.empty() || std::ranges::any_of(users, IsFilling)) {
    return;
  }
  const std::vector<GraphNode> filling(users.size(),
                                       kit->AddFilling(graph, node, allocation.address, allocation.bytes));
  if (DRIVER(cuGraphAddDependencies)(graph, filling.data(), users.data(), users.size()) != kSuccess) {
    AddEntry(Entry::kNotStrict, 0, "the memory of a graph could not be filled");
  }
}

}  // namespace

void FillAllocationsOf(Graph graph) {
  if (!IsStrict()) {
    return;
  }
  for (GraphNode node : ListNodes(DRIVER(cuGraphGetNodes), graph)) {
    AllocationNode allocation{};
    if (Is(kAllocationNode, node) && DRIVER(cuGraphMemAllocNodeGetParams)(node, &allocation) == kSuccess &&
        FillsInGraph(allocation.bytes)) {
      FillAfter(graph, node, allocation);
    }
  }
}

void NoteInstantiated(GraphExec exec, Graph graph) {
  std::vector<Step> steps = StepsOf(graph);
  const auto lock = LockTables();
  The<Tables>().steps[exec] = std::move(steps);
}

// An update keeps the shape, and the program goes on naming the nodes of the first graph.
void NoteUpdated(GraphExec exec, Graph graph, GraphNode child) {
  const std::vector<Step> updated = StepsOf(graph);
  const auto lock = LockTables();
  auto next = updated.begin();
  for (Step& step : The<Tables>().steps[exec]) {
    const bool is_updated = child == nullptr || std::ranges::count(step.parents, child) > 0;
    if (is_updated && next != updated.end()) {
      step.kernel = next++->kernel;
    }
  }
}

void NoteNodeChanged(GraphExec exec, GraphNode node, Function function) {
  const auto lock = LockTables();
  if (Step* step = FindStep(exec, node)) {
    step->kernel = HandleOf(function).kernel;
  }
}

void NoteNodeEnabled(GraphExec exec, GraphNode node, bool is_enabled) {
  const auto lock = LockTables();
  if (Step* step = FindStep(exec, node)) {
    step->is_enabled = is_enabled;
  }
}

void NoteDestroyed(GraphExec exec) {
  const auto lock = LockTables();
  The<Tables>().steps.erase(exec);
}

void CountLaunchesOf(GraphExec exec) {
  const auto lock = LockTables();
  const std::string& test = CurrentTest();
  for (const Step& step : The<Tables>().steps[exec]) {
    if (step.is_enabled) {
      step.kernel != nullptr ? CountLaunch(*step.kernel, test) : NoteCopy();
    }
  }
}

}  // namespace card
