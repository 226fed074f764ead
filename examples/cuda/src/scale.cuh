// Multiplies an array on the GPU by a factor.
#pragma once

#include "grid.h"

static __global__ void ScaleKernel(float* values, int count, float factor) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) {
    values[i] *= factor;
  }
}

inline cudaError_t Scale(float* values, int count, float factor) {
  ScaleKernel<<<BlocksFor(count), kThreads>>>(values, count, factor);
  const cudaError_t launched = cudaGetLastError();
  return launched == cudaSuccess ? cudaDeviceSynchronize() : launched;
}
