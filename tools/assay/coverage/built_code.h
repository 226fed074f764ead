// The machine code that gates' builds make of the working tree and of an earlier commit. Both are built in one copy, so
// that the paths which `assert` compiles into a kernel are the same.
#pragma once

#include "tools/assay/sandbox/context.h"

namespace assay {

// One instance of a kernel, for one architecture.
using Instance = std::pair<std::string, std::string>;  // Its symbol, and the architecture.

// The hashes of each instance, by the program or library that holds it.
using MachineCode = std::map<Instance, std::map<std::string, NameSet>>;

struct BuiltCode {
  MachineCode before, after;
  Strings unbuilt;  // The gates that do not build on the earlier commit.
};

// Throws NotMeasured when a gate does not build from the working tree, or without cuobjdump.
BuiltCode BuildBothSides(const Context& context, const Gates& gates, Overlay earlier);

// Whether the working tree's code for an instance is any that the earlier commit did not have in that place.
bool IsAltered(const Instance& instance, const BuiltCode& code);

}  // namespace assay
