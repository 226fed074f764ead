// The size of a launch. This is host code, so it can be tested without a GPU.
#pragma once

constexpr int kThreads = 256;

// The number of blocks that gives each of `count` elements a thread.
inline int BlocksFor(int count) { return (count + kThreads - 1) / kThreads; }
