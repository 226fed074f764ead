// The C, C++ and CUDA files of a tree, as far as its kernels depend on them.
//
// Machine code says exactly which kernels a change alters, but some kernels have none to read: the tests compile them,
// or no gate builds them. For those, a kernel's identity is its tokens and those of each definition that it names, in
// its file and in the headers that the file can include. That errs towards a change, and is blind to compiler flags.
#pragma once

#include "tools/assay/kernels/source_texts.h"

namespace assay {

class CudaSources {
 public:
  // `files` are those of `tree` that may declare kernels. Both must outlive this object.
  CudaSources(const Tree& tree, const SourceFiles& files);

  // The .cu and .cuh files, the files that declare kernels, and all that those can include.
  const NameSet& paths() const { return paths_; }

  // With their identities.
  std::vector<EditedKernel> Kernels() const;

 private:
  Strings Included(const std::string& path) const;
  NameSet Closure(Strings paths) const;

  const Tree& tree_;
  const SourceFiles& files_;
  std::multimap<std::string, std::string> by_file_name_;
  mutable std::map<std::string, Strings> included_;
  NameSet paths_;
};

}  // namespace assay
