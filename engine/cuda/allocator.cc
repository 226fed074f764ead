#include "engine/cuda/allocator.h"

#include <algorithm>

#include "engine/cuda/check.h"
#include "engine/plan/footprint.h"

namespace engine::cuda {
namespace {

constexpr unsigned char kFence = 0xA5;
constexpr std::uint64_t kWord = 16;  // A kernel may read all of the word that holds a buffer's last byte.

}  // namespace

std::vector<Buffer> Allocator::Allocate(Card& card, const std::vector<std::uint64_t>& parts) {
  Allocation allocation{.fences = {0}};
  for (const std::uint64_t bytes : parts) {
    allocation.fences.push_back(Sum({allocation.fences.back(), fence_bytes_, bytes}));
    allocation.bytes += bytes;
  }
  const std::uint64_t whole_bytes = Sum({allocation.fences.back(), fence_bytes_});
  void* start = nullptr;
  Check(cudaMalloc(&start, RoundUp(whole_bytes, kWord)), "cudaMalloc");
  const std::shared_ptr<void> memory(start, cudaFree);
  const Buffer whole(memory, whole_bytes);
  if (fence_bytes_ != 0) card.Fill(whole, kFence);
  std::vector<Buffer> buffers(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i)
    buffers[i] = whole.Slice(allocation.fences[i] + fence_bytes_, parts[i]);
  allocation.memory = memory;
  std::erase_if(allocations_, [](const Allocation& each) { return each.memory.expired(); });
  allocations_.push_back(std::move(allocation));
  return buffers;
}

std::uint64_t Allocator::Bytes() const {
  std::uint64_t total = 0;
  for (const Allocation& each : allocations_) total += each.memory.expired() ? 0 : plan::Allocation(each.bytes);
  return total;
}

std::size_t Allocator::BrokenFences(Card& card) const {
  std::size_t broken = 0;
  std::vector<std::byte> fence(fence_bytes_);
  for (const Allocation& each : allocations_) {
    if (each.memory.expired()) continue;
    const Buffer whole(each.memory.lock(), each.fences.back() + fence_bytes_);
    broken += std::ranges::count_if(each.fences, [&](std::uint64_t at) {
      card.Download(whole.Slice(at, fence_bytes_), fence);
      return std::ranges::count(fence, std::byte{kFence}) != std::ssize(fence);
    });
  }
  return broken;
}

}  // namespace engine::cuda
