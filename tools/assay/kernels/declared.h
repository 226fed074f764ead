// The kernels that source files define, found from their tokens. A card reports launches by name, and this tells which
// of those names are the tree's, and where. A kernel that only a macro defines is not seen.
#pragma once

#include "tools/assay/tree/snapshot.h"

namespace assay {

inline constexpr std::size_t kMaxKernelSourceBytes = 64 * kMiB;  // A larger file is not read.

struct DeclaredKernel {
  std::string name;  // As KernelName gives it for the kernel's symbols.
  std::string file;
  std::int64_t line = 0;  // Of its name.
  std::string excuse;     // From a comment `assay-unlaunched: why` above it, or `assay-unlaunched(NAME): why`.
  bool triton = false;

  // These are for Triton alone. A helper is a jit function that others call, or that returns a value, and that its file
  // does not launch. It is no kernel, unless a run is seen to launch it.
  bool helper = false;
  bool launched_in_file = false;
  Strings imported;  // The names that its body takes from other modules.

  bool operator==(const DeclaredKernel&) const = default;
};

// By the extension.
bool MayDeclareKernels(std::string_view path);

// `__global__` functions that have a body, and Python functions under Triton's or Gluon's `jit`. Never throws on a
// text.
std::vector<DeclaredKernel> DeclaredKernels(const std::string& path, std::string_view text);

// Without its namespaces.
std::string_view Unqualified(std::string_view name);

// Whether KernelName may give `name` for a kernel that is declared so. A namespace in capitals may be a macro.
bool IsKernelNamed(std::string_view declared, std::string_view name);

// Marks the jit functions that those of other files call.
void MarkImportedHelpers(std::vector<DeclaredKernel>& kernels);

// Those of all the snapshot's files, by path and line, helpers included. The files are read under `root`, and what was
// found in them is cached under `state`. Safe to call from several threads.
std::vector<DeclaredKernel> KernelsOfTree(const fs::path& root, const Snapshot& snapshot, const fs::path& state);

}  // namespace assay
