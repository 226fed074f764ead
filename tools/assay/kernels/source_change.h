// What a change does to the sources of kernels, from their text alone. `verify` asks this whether a comparison of
// kernels is due, and whether the one that it is shown is of this change.
#pragma once

#include "tools/assay/kernels/cuda_sources.h"

namespace assay {

class SourceChange {
 public:
  // The trees must outlive this object.
  SourceChange(const SourceSide& before, const SourceSide& after);

  // The changed files that CUDA kernels can depend on, the changed submodules, since they may hold any, and the files
  // of the Triton kernels that differ.
  const Strings& touched() const { return touched_; }
  // It is the same for two changes that do the same to those files and kernels.
  const std::string& id() const { return id_; }

  bool has_cuda() const { return !cuda_after_.paths().empty(); }
  const std::vector<EditedKernel>& triton() const { return triton_; }
  std::vector<EditedKernel> Cuda() const { return DifferingKernels(cuda_before_.Kernels(), cuda_after_.Kernels()); }

 private:
  const SourceTexts c_texts_;
  const CudaSources cuda_before_, cuda_after_;
  std::vector<EditedKernel> triton_;
  Strings touched_;
  std::string id_;
};

}  // namespace assay
