// Tells a library's kernel from a kernel of the tree that has the same name. A card reports only names.
//
// A compiled kernel comes with the file that holds it. Triton loads every kernel in the same way, so there the Python
// files that the run read show whether another function could be meant.
#pragma once

#include <map>
#include <optional>

#include "tools/assay/kernels/declared.h"
#include "tools/assay/sandbox/build_memory.h"
#include "tools/assay/watch/card_journal.h"

namespace assay {

// For one observed run. The observation and the memory must outlive it.
class LibraryKernels {
 public:
  LibraryKernels(const Observation& run, const BuildMemory& memory) : run_(run), memory_(memory) {}

  // A file that is not made from the tree, and that holds this kernel or may. Empty if there is none.
  std::string FileWith(const CardJournal::Kernel& kernel, const DeclaredKernel& declared);

 private:
  bool IsTheTrees(const std::string& file) const;
  bool IsBuiltByTheRun(const std::string& file) const;
  bool EqualsAProduct(const std::string& file) const;
  const std::multimap<std::string, std::string>& TritonKernels();

  const Observation& run_;
  const BuildMemory& memory_;
  std::optional<std::multimap<std::string, std::string>> triton_kernels_;  // From their names to their files.
};

}  // namespace assay
