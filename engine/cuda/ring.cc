// Each thread has a stream and two pinned buffers: it fills one while the card drains the other.
#include <algorithm>
#include <cstring>

#include "engine/cuda/check.h"
#include "engine/run/workers.h"

namespace engine::cuda {
namespace {

constexpr std::size_t kSlots = 2;

class CudaRing : public Ring {
 public:
  CudaRing(Card& card, int index, std::size_t threads, std::uint64_t chunk_bytes)
      : index_(index),
        chunk_bytes_(chunk_bytes),
        memory_(card.AllocatePinned(Product({threads, kSlots, chunk_bytes}))),
        workers_(threads) {
    for (std::size_t i = 0; i < threads; ++i) {
      cudaStream_t stream = nullptr;
      Check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
      streams_.emplace_back(stream, cudaStreamDestroy);
    }
    for (std::size_t i = 0; i < threads * kSlots; ++i) {
      cudaEvent_t event = nullptr;
      Check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreateWithFlags");
      drained_.emplace_back(event, cudaEventDestroy);
    }
  }

  void Upload(std::span<const std::byte> source, const Buffer& target) override {
    target.At(0, source.size());
    std::atomic<std::uint64_t> next = 0;
    workers_.ForEach(streams_.size(), [&](std::size_t lane) {
      Check(cudaSetDevice(index_), "cudaSetDevice");
      cudaStream_t stream = streams_[lane].get();
      for (std::uint64_t turn = 0, at = 0; (at = next.fetch_add(chunk_bytes_)) < source.size(); ++turn) {
        const std::size_t slot = lane * kSlots + turn % kSlots;
        const std::uint64_t bytes = std::min(chunk_bytes_, source.size() - at);
        std::byte* pinned = &memory_.span()[slot * chunk_bytes_];
        if (turn >= kSlots) Check(cudaEventSynchronize(drained_[slot].get()), "cudaEventSynchronize");
        std::memcpy(pinned, &source[at], bytes);
        Check(cudaMemcpyAsync(target.At(at, bytes), pinned, bytes, cudaMemcpyHostToDevice, stream), "cudaMemcpyAsync");
        Check(cudaEventRecord(drained_[slot].get(), stream), "cudaEventRecord");
      }
      Check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
    });
  }

 private:
  int index_;
  std::uint64_t chunk_bytes_;
  HostBytes memory_;
  std::vector<std::shared_ptr<CUstream_st>> streams_;
  std::vector<std::shared_ptr<CUevent_st>> drained_;
  Workers workers_;
};

}  // namespace

std::unique_ptr<Ring> MakeCudaRing(Card& card, int index, std::size_t threads, std::uint64_t chunk_bytes) {
  if (threads == 0 || chunk_bytes == 0) Refuse(Fault::kOutOfRange, "a ring needs a thread, and buffers of some size");
  return std::make_unique<CudaRing>(card, index, threads, chunk_bytes);
}

}  // namespace engine::cuda
