// For the units that call the CUDA runtime.
#pragma once

#include <cuda_runtime_api.h>

#include "engine/cuda/card.h"

namespace engine::cuda {

inline void Check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would be blamed for this failure.
  Refuse(Fault::kCuda, "{} failed with {}: {}", call, cudaGetErrorName(status), cudaGetErrorString(status));
}

}  // namespace engine::cuda
