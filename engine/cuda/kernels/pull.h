// A copy from pinned memory that a kernel makes. One launch takes many scattered pieces, and frees each as it ends.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <span>

namespace engine::cuda {

struct PulledPiece {
  const void* source;  // Pinned, at a multiple of 16 bytes.
  void* target;
  std::uint64_t bytes;
  std::uint32_t* busy;  // Pinned. It is made 0 once the source has been read.
};

cudaError_t Pull(cudaStream_t stream, std::span<const PulledPiece> pieces);

}  // namespace engine::cuda
