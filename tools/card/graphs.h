// The program's graphs. Their kernels count each time that a graph is launched, and not when it is captured.
#pragma once

#include "tools/card/driver.h"

namespace card {

// Call before a graph is instantiated or used for an update. In a strict run, it puts a node that fills the memory
// after each node that allocates some.
void FillAllocationsOf(Graph graph);

void NoteInstantiated(GraphExec exec, Graph graph);
// With `child`, only the graph of that node is updated.
void NoteUpdated(GraphExec exec, Graph graph, GraphNode child = nullptr);
void NoteNodeChanged(GraphExec exec, GraphNode node, Function function);
void NoteNodeEnabled(GraphExec exec, GraphNode node, bool is_enabled);
void NoteDestroyed(GraphExec exec);

void CountLaunchesOf(GraphExec exec);

}  // namespace card
