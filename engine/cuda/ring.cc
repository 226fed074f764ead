// Each thread fills a few slots of its own, which stay in its cache, and kernels pull them from there. So a byte passes
// through the host's memory once. Through a ring that is larger than the caches it passes three times, and that memory
// then limits the rate before the bus does.
#include "engine/cuda/ring.h"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "engine/cuda/check.h"
#include "engine/cuda/kernels/pull.h"
#include "engine/run/workers.h"

namespace engine::cuda {
namespace {

constexpr std::size_t kSlotsForThread = 8;

class CudaRing : public Ring {
 public:
  CudaRing(Card& card, int index, RingStreams streams, RingShape shape)
      : index_(index),
        shape_(shape),
        slots_(card.AllocatePinned(Product({shape.threads, kSlotsForThread, shape.chunk_bytes}))),
        flags_(card.AllocatePinned(shape.threads * kSlotsForThread * sizeof(Flag))),
        streams_(std::move(streams)),
        workers_(shape.threads) {}

  void Upload(std::span<const std::byte> source, const Buffer& target) override {
    Transfer transfer{source, target.Slice(0, source.size()), DivideUp(source.size(), shape_.chunk_bytes)};
    std::ranges::fill(flags_.span<Flag>(), Flag());
    try {
      workers_.ForEach(std::min(shape_.threads, transfer.chunks), [&](std::size_t lane) { Fill(transfer, lane); });
      while (!transfer.filled.empty()) Send(transfer, false);
    } catch (...) {
      for (const auto& stream : streams_) cudaStreamSynchronize(stream.get());  // Kernels may yet read the slots.
      throw;
    }
    for (std::size_t i = 0; i < std::min(transfer.launches, streams_.size()); ++i)
      Check(cudaStreamSynchronize(streams_[i].get()), "a copy from the ring");
  }

 private:
  struct alignas(64) Flag {
    std::uint32_t busy = 0;
  };

  struct Transfer {
    std::span<const std::byte> source;
    Buffer target;
    std::size_t chunks;
    std::atomic<std::size_t> next = 0;
    std::mutex listing;
    std::vector<PulledPiece> filled;
    std::mutex sending;
    std::size_t launches = 0;
    cudaError_t status = cudaSuccess;  // Every thread that waits must hear of a failure.
  };

  void Fill(Transfer& transfer, std::size_t lane) {
    for (std::size_t turn = 0; transfer.next < transfer.chunks; ++turn) {
      const std::size_t slot = lane * kSlotsForThread + turn % kSlotsForThread;
      std::uint32_t& flag = flags_.span<Flag>()[slot].busy;
      const std::atomic_ref busy(flag);
      for (; busy != 0; std::this_thread::yield()) Send(transfer, true);
      const std::uint64_t at = transfer.next++ * shape_.chunk_bytes;
      if (at >= transfer.source.size()) return;
      const std::uint64_t bytes = std::min(shape_.chunk_bytes, transfer.source.size() - at);
      std::byte* pinned = &slots_.span()[slot * shape_.chunk_bytes];
      std::memcpy(pinned, &transfer.source[at], bytes);
      busy = 1;
      {
        const std::scoped_lock lock(transfer.listing);
        transfer.filled.push_back({pinned, transfer.target.At(at, bytes), bytes, &flag});
      }
      Send(transfer, false);
    }
  }

  // Whichever thread is free launches all that is filled. One that waits also asks whether the card has failed, since
  // its slot would then stay busy.
  void Send(Transfer& transfer, bool waiting) {
    const std::unique_lock lock(transfer.sending, std::try_to_lock);
    if (!lock) return;
    std::vector<PulledPiece> pieces;
    {
      const std::scoped_lock listing(transfer.listing);
      pieces.swap(transfer.filled);
    }
    cudaError_t& status = transfer.status;
    if (status == cudaSuccess) status = cudaSetDevice(index_);
    if (status == cudaSuccess && !pieces.empty()) {
      status = Pull(streams_[transfer.launches++ % streams_.size()].get(), pieces);
    } else if (status == cudaSuccess && waiting) {
      if (const cudaError_t state = cudaStreamQuery(streams_.front().get()); state != cudaErrorNotReady) status = state;
    }
    Check(status, "a copy from the ring");
  }

  int index_;
  RingShape shape_;
  HostBytes slots_, flags_;
  RingStreams streams_;
  Workers workers_;
};

}  // namespace

RingStreams OpenRingStreams() {
  RingStreams streams;
  for (auto& owner : streams) {
    cudaStream_t stream = nullptr;
    Check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
    owner.reset(stream, cudaStreamDestroy);
  }
  return streams;
}

std::unique_ptr<Ring> MakeCudaRing(Card& card, int index, RingStreams streams, RingShape shape) {
  if (shape.threads == 0 || shape.chunk_bytes == 0 || shape.chunk_bytes % 4096 != 0)
    Refuse(Fault::kOutOfRange, "a ring needs a thread, and buffers of whole pages");
  return std::make_unique<CudaRing>(card, index, std::move(streams), shape);
}

}  // namespace engine::cuda
