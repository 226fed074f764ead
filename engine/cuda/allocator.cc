#include "engine/cuda/allocator.h"

#include <algorithm>

#include "engine/cuda/check.h"
#include "engine/plan/footprint.h"

namespace engine::cuda {
namespace {

constexpr unsigned char kFence = 0xA5;
constexpr std::uint64_t kWord = 4;  // A kernel may read all of the word that holds a buffer's last byte.

}  // namespace

Buffer Allocator::Allocate(Card& card, std::uint64_t bytes) {
  const std::uint64_t whole_bytes = Sum({fence_bytes_, bytes, fence_bytes_});
  void* start = nullptr;
  Check(cudaMalloc(&start, RoundUp(whole_bytes, kWord)), "cudaMalloc");
  const std::shared_ptr<void> memory(start, cudaFree);
  const Buffer whole(memory, whole_bytes);
  if (fence_bytes_ != 0) card.Fill(whole, kFence);
  std::erase_if(allocations_, [](const Allocation& each) { return each.memory.expired(); });
  allocations_.push_back({memory, bytes});
  return whole.Slice(fence_bytes_, bytes);
}

std::uint64_t Allocator::Bytes() const {
  std::uint64_t total = 0;
  for (const Allocation& each : allocations_) total += each.memory.expired() ? 0 : plan::Allocation(each.bytes);
  return total;
}

std::size_t Allocator::BrokenFences(Card& card) const {
  return std::ranges::count_if(allocations_, [&](const Allocation& each) {
    const Buffer whole(each.memory.lock(), each.bytes + 2 * fence_bytes_);
    if (whole.As<void>() == nullptr) return false;
    std::vector<std::byte> fences(2 * fence_bytes_);
    card.Download(whole, std::span(fences).first(fence_bytes_));
    card.Download(whole.Slice(fence_bytes_ + each.bytes, fence_bytes_), std::span(fences).last(fence_bytes_));
    return std::ranges::count(fences, std::byte{kFence}) != std::ssize(fences);
  });
}

}  // namespace engine::cuda
