// Each thread has two pinned buffers: it fills one while the card drains the other. They share one stream, which was
// faster than one for each.
#include <algorithm>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "engine/cuda/check.h"
#include "engine/run/workers.h"

namespace engine::cuda {
namespace {

constexpr std::size_t kSlots = 2;

// Past the cache: an ordinary store would first fetch each line, which only the card is going to read.
void Stage(std::byte* pinned, std::span<const std::byte> source) {
  std::size_t at = 0;
#ifdef __SSE2__
  constexpr std::size_t kLine = 64, kAhead = 2048;  // The processor's own prefetching stops at each page's end.
  for (; at + kAhead + kLine <= source.size(); at += kLine) {
    __builtin_prefetch(&source[at + kAhead], 0, 2);
    for (std::size_t i = at; i < at + kLine; i += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(pinned + i),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(&source[i])));
    }
  }
  _mm_sfence();
#endif
  std::memcpy(pinned + at, &source[at], source.size() - at);
}

class CudaRing : public Ring {
 public:
  CudaRing(Card& card, int index, std::size_t threads, std::uint64_t chunk_bytes)
      : index_(index),
        chunk_bytes_(chunk_bytes),
        memory_(card.AllocatePinned(Product({threads, kSlots, chunk_bytes}))),
        workers_(threads) {
    cudaStream_t stream = nullptr;
    Check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
    stream_.reset(stream, cudaStreamDestroy);
    for (std::size_t i = 0; i < threads * kSlots; ++i) {
      cudaEvent_t event = nullptr;
      Check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreateWithFlags");
      drained_.emplace_back(event, cudaEventDestroy);
    }
  }

  void Upload(std::span<const std::byte> source, const Buffer& target) override {
    target.At(0, source.size());
    std::atomic<std::uint64_t> next = 0;
    workers_.ForEach(drained_.size() / kSlots, [&](std::size_t lane) {
      Check(cudaSetDevice(index_), "cudaSetDevice");
      cudaStream_t stream = stream_.get();
      for (std::uint64_t turn = 0, at = 0; (at = next.fetch_add(chunk_bytes_)) < source.size(); ++turn) {
        const std::size_t slot = lane * kSlots + turn % kSlots;
        const std::uint64_t bytes = std::min(chunk_bytes_, source.size() - at);
        std::byte* pinned = &memory_.span()[slot * chunk_bytes_];
        if (turn >= kSlots) Check(cudaEventSynchronize(drained_[slot].get()), "cudaEventSynchronize");
        Stage(pinned, source.subspan(at, bytes));
        Check(cudaMemcpyAsync(target.At(at, bytes), pinned, bytes, cudaMemcpyHostToDevice, stream), "cudaMemcpyAsync");
        Check(cudaEventRecord(drained_[slot].get(), stream), "cudaEventRecord");
      }
    });
    Check(cudaStreamSynchronize(stream_.get()), "cudaStreamSynchronize");
  }

 private:
  int index_;
  std::uint64_t chunk_bytes_;
  HostBytes memory_;
  std::shared_ptr<CUstream_st> stream_;
  std::vector<std::shared_ptr<CUevent_st>> drained_;
  Workers workers_;
};

}  // namespace

std::unique_ptr<Ring> MakeCudaRing(Card& card, int index, std::size_t threads, std::uint64_t chunk_bytes) {
  if (threads == 0 || chunk_bytes == 0 || chunk_bytes % 4096 != 0)
    Refuse(Fault::kOutOfRange, "a ring needs a thread, and buffers of whole pages");
  return std::make_unique<CudaRing>(card, index, threads, chunk_bytes);
}

}  // namespace engine::cuda
