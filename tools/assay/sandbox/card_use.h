// What a run's journal means: which of the tree's kernels it launched, and whether a pass may be credited to its card.
#pragma once

#include "tools/assay/kernels/declared.h"
#include "tools/assay/sandbox/sandbox.h"
#include "tools/assay/watch/card_journal.h"

namespace assay {

// A kernel is the tree's when a source of the tree defines one of its name, or when it came from a program of the tree.
// The first covers what is compiled at run time or installed elsewhere, and the second what macros and templates make.
struct TreeKernels {
  std::vector<DeclaredKernel> declared;
  std::function<bool(const std::string& file)> is_own_program = [](const std::string&) { return false; };
  // For a kernel with the name of a declared one: see LibraryKernels.
  std::function<std::string(const CardJournal::Kernel&, const DeclaredKernel&)> library_with;
};

// Fills in the result's counts, and adds its kernel_launches records.
void DescribeCardUse(const Gate& gate, const CardJournal& journal, const TreeKernels& tree, RunResult& result);

// After DescribeCardUse. Turns a pass into not_measured if it did not come from the card, or from the tree's kernels.
void RequireCardUse(const Gate& gate, const CardJournal& journal, const TreeKernels& tree, RunResult& result);

}  // namespace assay
