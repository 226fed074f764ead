// One block for each piece.
#include <algorithm>

#include "engine/cuda/kernels/pull.h"

namespace engine::cuda {
namespace {

constexpr unsigned kThreads = 512;
constexpr std::size_t kMostPieces = 32;

struct Pieces {
  PulledPiece at[kMostPieces];
};

// The host has rewritten the source since the card last read it, so no load may be served by the card's caches.
__global__ void __launch_bounds__(kThreads) PullPieces(const __grid_constant__ Pieces pieces) {
  const PulledPiece& piece = pieces.at[blockIdx.x];
  const bool aligned = reinterpret_cast<std::uintptr_t>(piece.target) % sizeof(uint4) == 0;
  const std::size_t words = aligned ? piece.bytes / sizeof(uint4) : 0;
  for (std::size_t i = threadIdx.x; i < words; i += kThreads)
    static_cast<uint4*>(piece.target)[i] = __ldcv(static_cast<const uint4*>(piece.source) + i);
  for (std::size_t i = words * sizeof(uint4) + threadIdx.x; i < piece.bytes; i += kThreads)
    static_cast<char*>(piece.target)[i] = __ldcv(static_cast<const char*>(piece.source) + i);
  __syncthreads();
  if (threadIdx.x == 0) *static_cast<volatile std::uint32_t*>(piece.busy) = 0;
}

}  // namespace

cudaError_t Pull(cudaStream_t stream, std::span<const PulledPiece> pieces) {
  cudaError_t status = cudaSuccess;
  for (std::size_t first = 0; first < pieces.size() && status == cudaSuccess; first += kMostPieces) {
    const std::size_t count = std::min(kMostPieces, pieces.size() - first);
    Pieces some{};
    std::copy_n(&pieces[first], count, some.at);
    const cudaLaunchConfig_t config{dim3(count), dim3(kThreads), 0, stream};
    status = cudaLaunchKernelEx(&config, PullPieces, some);
  }
  return status;
}

}  // namespace engine::cuda
