// Threads fill the ring's chunks in order, and whichever is free sends all that are ready as one copy. Each copy costs
// the card about 4 us besides its bytes, so copies grow long while it is behind; small chunks let it start early.
#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "engine/cuda/check.h"
#include "engine/run/workers.h"

namespace engine::cuda {
namespace {

constexpr std::size_t kChunksForThread = 8;
constexpr std::size_t kInFlight = 3;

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
  CudaRing(Card& card, int index, RingShape shape)
      : index_(index),
        chunk_bytes_(shape.chunk_bytes),
        slots_(Product({shape.threads, kChunksForThread})),
        memory_(card.AllocatePinned(Product({slots_, chunk_bytes_}))),
        workers_(shape.threads) {
    cudaStream_t stream = nullptr;
    Check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
    stream_.reset(stream, cudaStreamDestroy);
    for (Copy& copy : copies_) {
      cudaEvent_t event = nullptr;
      Check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreateWithFlags");
      copy.done.reset(event, cudaEventDestroy);
    }
  }

  void Upload(std::span<const std::byte> source, const Buffer& target) override {
    Transfer transfer{target.Slice(0, source.size()),
                      std::vector<std::atomic<bool>>(DivideUp(source.size(), chunk_bytes_))};
    workers_.ForEach(transfer.filled.size(), [&](std::size_t chunk) {
      for (; chunk >= transfer.drained + slots_; std::this_thread::yield()) Send(transfer);
      const std::uint64_t at = chunk * chunk_bytes_;
      Stage(Slot(chunk), source.subspan(at, std::min(chunk_bytes_, source.size() - at)));
      transfer.filled[chunk] = true;
      Send(transfer);
    });
    while (transfer.drained < transfer.filled.size()) Send(transfer);
  }

 private:
  // The counts are of chunks, but for the two of copies.
  struct Transfer {
    Buffer target;
    std::vector<std::atomic<bool>> filled;
    std::atomic<std::size_t> drained = 0;
    std::size_t sent = 0, started_copies = 0, ended_copies = 0;
    cudaError_t status = cudaSuccess;  // Every thread that waits must hear of a failure.
    std::mutex sending;
  };

  struct Copy {
    std::shared_ptr<CUevent_st> done;
    std::size_t end = 0;
  };

  std::byte* Slot(std::size_t chunk) const { return &memory_.span()[chunk % slots_ * chunk_bytes_]; }

  void Send(Transfer& transfer) {
    const std::unique_lock lock(transfer.sending, std::try_to_lock);
    if (!lock) return;
    if (transfer.status == cudaSuccess) transfer.status = Advance(transfer);
    Check(transfer.status, "a copy from the ring");
  }

  cudaError_t Advance(Transfer& transfer) {
    if (const cudaError_t status = cudaSetDevice(index_); status != cudaSuccess) return status;
    for (; transfer.ended_copies < transfer.started_copies; ++transfer.ended_copies) {
      const Copy& oldest = copies_[transfer.ended_copies % kInFlight];
      const cudaError_t status = cudaEventQuery(oldest.done.get());
      if (status == cudaErrorNotReady) break;
      if (status != cudaSuccess) return status;
      transfer.drained = oldest.end;
    }
    // A copy does not wrap, and with those in flight it leaves room to fill.
    const std::size_t first = transfer.sent;
    const std::size_t most =
        std::min({transfer.filled.size(), first + slots_ / (kInFlight + 1), RoundUp(first + 1, slots_)});
    std::size_t end = first;
    while (end < most && transfer.filled[end]) ++end;
    if (end == first || transfer.started_copies - transfer.ended_copies == kInFlight) return cudaSuccess;
    Copy& copy = copies_[transfer.started_copies++ % kInFlight];
    copy.end = transfer.sent = end;
    const std::uint64_t at = first * chunk_bytes_, bytes = std::min(end * chunk_bytes_, transfer.target.bytes()) - at;
    const cudaError_t status =
        cudaMemcpyAsync(transfer.target.At(at, bytes), Slot(first), bytes, cudaMemcpyHostToDevice, stream_.get());
    return status != cudaSuccess ? status : cudaEventRecord(copy.done.get(), stream_.get());
  }

  int index_;
  std::uint64_t chunk_bytes_;
  std::size_t slots_;
  HostBytes memory_;
  std::shared_ptr<CUstream_st> stream_;
  std::array<Copy, kInFlight> copies_;
  Workers workers_;
};

}  // namespace

std::unique_ptr<Ring> MakeCudaRing(Card& card, int index, RingShape shape) {
  if (shape.threads == 0 || shape.chunk_bytes == 0 || shape.chunk_bytes % 4096 != 0)
    Refuse(Fault::kOutOfRange, "a ring needs a thread, and buffers of whole pages");
  return std::make_unique<CudaRing>(card, index, shape);
}

}  // namespace engine::cuda
