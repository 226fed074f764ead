// The guards of one allocation: writing them, checking them, and reporting one that is broken.
#pragma once

#include <array>
#include <set>

#include "tools/card/allocations.h"
#include "tools/card/context_kit.h"

namespace card {

// What a message can tell of an allocation.
struct AllocationFacts {
  Memory memory = Memory::kDevice;
  std::size_t bytes = 0;
  const std::string* test = nullptr;
  std::array<const Kernel*, 4> kernels{};  // The first that it was passed to.

  auto operator<=>(const AllocationFacts&) const = default;
  std::string Text() const;
};

struct Guards {
  ContextKit* kit = nullptr;  // Null when there are none.
  Address start = 0;          // Of the program's part.
  std::uint32_t pattern = 0;
};

// Those of device memory are written and checked in the order of `stream`, and those of pinned memory at once.
Guards WriteGuards(ContextKit& kit, Address start, const AllocationFacts& facts, Stream stream);
void CheckGuards(const Guards& guards, const AllocationFacts& facts, Stream stream);

std::set<ContextKit*> KitsWithGuards();
// Puts in the journal what the checks on the card have found so far.
void ReportBrokenGuards();

}  // namespace card
