// The ring of a CUDA card.
#pragma once

#include <cuda_runtime_api.h>

#include <array>

#include "engine/cuda/card.h"

namespace engine::cuda {

// With fewer, the bus idles between one kernel and the next.
using RingStreams = std::array<std::shared_ptr<CUstream_st>, 8>;

// Streams take memory on the current card, which no plan counts. So a card opens them before its free memory is read,
// and its rings share them.
RingStreams OpenRingStreams();

std::unique_ptr<Ring> MakeCudaRing(Card& card, int index, RingStreams streams, RingShape shape);

}  // namespace engine::cuda
