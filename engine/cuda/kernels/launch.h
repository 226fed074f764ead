// One function for each job, which puts its kernel on a stream.
#pragma once

#include <cuda_runtime_api.h>

#include "engine/cuda/jobs.h"

namespace engine::cuda {

enum class Trouble : std::uint32_t { kNotFinite = 1, kBadIndex = 2 };
inline constexpr std::uint32_t kTroubleBits = 2;

// A word in pinned memory that stays 0 until a kernel meets trouble, and then holds the first: (place << 2) | trouble.
struct FaultWord {
  volatile std::uint32_t* word = nullptr;
  std::uint32_t place = 0;
};

struct Queue {
  cudaStream_t stream = nullptr;
  FaultWord fault;
  bool overlap = false;  // Whether a kernel may start while the one before it runs.
  int multiprocessors = 0;
  int shared_bytes = 0;  // Of one multiprocessor.
};

// Whether the code that the current card will run was built to wait for its predecessor by itself.
cudaError_t MayOverlap(bool& overlap);

cudaError_t Launch(const Queue& queue, const ProductsJob& job);
cudaError_t Launch(const Queue& queue, const EmbedJob& job);
cudaError_t Launch(const Queue& queue, const NormJob& job);
cudaError_t Launch(const Queue& queue, const RopeJob& job);
cudaError_t Launch(const Queue& queue, const AttendJob& job);
cudaError_t Launch(const Queue& queue, const RouteJob& job);
cudaError_t Launch(const Queue& queue, const MixJob& job);
cudaError_t Launch(const Queue& queue, const ReadJob& job);

}  // namespace engine::cuda
